//! The first wall: a module runs in wasmtime with six imports, and with caps on fuel, memory, table and stack.

mod note;
mod regions;
mod session;

use std::os::unix::fs::FileExt;

use wasmtime::{
    Caller, Config, Engine, ExternType, InstancePre, Linker, Memory, Module, ResourceLimiter, Store, Trap, TypedFunc,
    WasmFeatures,
};

pub use self::session::{Outbox, RunEnd, Session};
use super::table::{Flow, Meter};
use crate::model::limits::{Limit, MODULE_STACK_BYTES};
use crate::model::problem::{Cause, ModuleFault, Problem, Result};
use crate::protocol::abi::{IMPORT_MODULE, IMPORTS};
use crate::value::text::escape;

const TABLE_ELEMENTS: usize = 100_000;

/// Host calls burn no fuel by themselves, so each is charged this, and more for what it moves.
const FUEL_PER_CALL: u64 = 1000;
const FUEL_PER_NOTE_BYTE: u64 = 40;

pub fn engine() -> wasmtime::Result<Engine> {
    // What Rust and C compilers emit by default, with simd128. Everything else is attack surface.
    let needed = WasmFeatures::LIME1 | WasmFeatures::BULK_MEMORY | WasmFeatures::REFERENCE_TYPES | WasmFeatures::SIMD;
    let mut config = Config::new();
    config
        .wasm_features(WasmFeatures::all(), false)
        .wasm_features(needed - WasmFeatures::GC_TYPES, true)
        .consume_fuel(true)
        .max_wasm_stack(MODULE_STACK_BYTES)
        .wasm_backtrace_max_frames(None)
        .generate_address_map(false)
        .native_unwind_info(false)
        // A copy-on-write image would need a descriptor inside the jail.
        .memory_init_cow(false)
        // Mach ports do not survive a fork.
        .macos_use_mach_ports(false);
    let engine = Engine::new(&config)?;
    // Sets up the signal stack now, so that the jail need not allow it.
    Engine::tls_eager_initialize();
    Ok(engine)
}

/// A module whose imports and exports are those of the ABI.
pub struct Sandbox(InstancePre<Host>);

/// An instance in which no code has run. The fork server makes one, and each worker runs its own copy of it.
pub struct Instance {
    store: Store<Host>,
    parse: TypedFunc<(), ()>,
}

/// How one run ended.
pub struct Run {
    pub session: Session,
    pub trap: Option<Problem>,
    pub fuel: u64,
    pub memory_bytes: u64,
}

struct Host {
    /// Both are there while the module runs.
    session: Option<Session>,
    memory: Option<Memory>,
    caps: Limiter,
}

impl Sandbox {
    pub fn new(module: &Module) -> Result<Self, String> {
        let known = IMPORTS.map(|(name, _)| name);
        if let Some(import) =
            module.imports().find(|import| import.module() != IMPORT_MODULE || !known.contains(&import.name()))
        {
            return Err(format!(
                "it imports {}::{}, but a parser may import only {} from {IMPORT_MODULE}; build it for wasm32-unknown-unknown, without WASI or wasm-bindgen",
                escape(import.module(), 60),
                escape(import.name(), 60),
                known.join(", "),
            ));
        }
        let is_plain =
            |export| matches!(export, ExternType::Func(parse) if parse.params().len() + parse.results().len() == 0);
        if !module.get_export("parse").is_some_and(is_plain) {
            return Err("it must export a function `parse` with no parameters and no results".into());
        }
        if !matches!(module.get_export("memory"), Some(ExternType::Memory(_))) {
            return Err("it must export its memory as `memory`".into());
        }
        imports(module.engine())
            .and_then(|linker| linker.instantiate_pre(module))
            .map(Self)
            .map_err(|error| format!("{error:#}"))
    }

    pub fn instantiate(&self, most_bytes: u64) -> Result<Instance> {
        let host = Host { session: None, memory: None, caps: Limiter { most_bytes, bytes: 0 } };
        let mut store = Store::new(self.0.module().engine(), host);
        store.limiter(|host| &mut host.caps);
        // Only the module's constant initialisers run here, so a job's own fuel starts afterwards.
        let parse = store.set_fuel(u64::MAX).and_then(|()| {
            let instance = self.0.instantiate(&mut store)?;
            store.data_mut().memory = instance.get_memory(&mut store, "memory");
            instance.get_typed_func(&mut store, "parse")
        });
        Ok(Instance { parse: parse.map_err(to_problem)?, store })
    }

    /// Where its compiled code lies.
    pub fn image(&self) -> std::ops::Range<*const u8> {
        self.0.module().image_range()
    }
}

impl Instance {
    /// Runs `parse`. Dropping the instance afterwards is left to the caller, who may rather exit.
    pub fn run(&mut self, session: Session) -> Run {
        let (fuel, store) = (session.task.fuel, &mut self.store);
        let host = store.data_mut();
        host.caps.most_bytes = session.task.budget.limits.memory;
        host.session = Some(session);
        let fits = host.caps.memory_growing(0, host.caps.bytes as usize, None);
        let ran = fits.and_then(|_| store.set_fuel(fuel)).and_then(|()| self.parse.call(&mut *store, ()));
        let (left, host) = (store.get_fuel().unwrap_or(0), store.data_mut());
        let session = host.session.take().expect("put there above");
        let fuel = (fuel + session.earned_fuel).saturating_sub(left);
        Run { session, trap: ran.err().map(to_problem), fuel, memory_bytes: host.caps.bytes }
    }
}

fn to_problem(error: wasmtime::Error) -> Problem {
    error.downcast::<Problem>().unwrap_or_else(|error| match error.downcast_ref::<Trap>() {
        Some(Trap::OutOfFuel) => out_of_fuel(),
        Some(Trap::StackOverflow) => Cause::Module(ModuleFault::StackOverflow).into(),
        Some(trap) => Cause::Module(ModuleFault::Trapped(trap.to_string())).into(),
        None => Problem::parser_failed(format_args!("could not be started ({error})")),
    })
}

fn out_of_fuel() -> Problem {
    Problem::over(Limit::Fuel, "parsing took more work than a file of this size should need")
}

fn imports(engine: &Engine) -> wasmtime::Result<Linker<Host>> {
    type HostCall<'a> = Caller<'a, Host>;
    let mut linker = Linker::new(engine);
    linker.func_wrap(IMPORT_MODULE, "input_size", |mut call: HostCall<'_>| {
        charge(&mut call, FUEL_PER_CALL).map(|()| parts(&mut call).1.task.size)
    })?;
    linker.func_wrap(
        IMPORT_MODULE,
        "input_read",
        |mut call: HostCall<'_>, offset: u64, address: u32, length: u32| {
            let (memory, session) = parts(&mut call);
            let count = session.task.size.saturating_sub(offset).min(length.into());
            session.count_read(count)?;
            let buffer = &mut range_mut(memory, address, length)?[..count as usize];
            session
                .upload
                .read_exact_at(buffer, offset)
                .map_err(|_| Problem::internal("the file shrank while it was read"))?;
            charge(&mut call, FUEL_PER_CALL + count / 4).map(|()| count as u32)
        },
    )?;
    linker.func_wrap(IMPORT_MODULE, "options_read", |mut call: HostCall<'_>, address: u32, length: u32| {
        let (memory, session) = parts(&mut call);
        let (buffer, options) = (range_mut(memory, address, length)?, &session.options_json);
        let (count, total) = (buffer.len().min(options.len()), options.len());
        buffer[..count].copy_from_slice(&options[..count]);
        charge(&mut call, FUEL_PER_CALL + count as u64).map(|()| total as u32)
    })?;
    linker.func_wrap(
        IMPORT_MODULE,
        "emit_rows",
        |mut call: HostCall<'_>, rows: u32, row_count: u32, cells: u32, cell_count: u32| {
            let unpacked = parts(&mut call).1.unpacked_bytes(row_count);
            earn(&mut call, unpacked)?;
            charge(&mut call, FUEL_PER_CALL + Meter::FUEL_PER_CELL * u64::from(row_count) + u64::from(cell_count))?;
            let fuel = call.get_fuel()?;
            let (memory, session) = parts(&mut call);
            let slots =
                |address, count: u32| range(memory, address, u64::from(count) * 8).map(|bytes| bytes.as_chunks().0);
            let (flow, cost) = session.rows(memory, slots(rows, row_count)?, slots(cells, cell_count)?, fuel)?;
            charge(&mut call, cost).map(|()| answer(flow))
        },
    )?;
    linker.func_wrap(IMPORT_MODULE, "emit_note", |mut call: HostCall<'_>, address: u32, length: u32| {
        charge(&mut call, FUEL_PER_CALL + FUEL_PER_NOTE_BYTE * u64::from(length))?;
        let (memory, session) = parts(&mut call);
        Ok(answer(session.note(range(memory, address, length.into())?)?))
    })?;
    linker.func_wrap(IMPORT_MODULE, "emit_member", |mut call: HostCall<'_>, address: u32, length: u32| {
        let (memory, session) = parts(&mut call);
        let flow = session.member(range(memory, address, length.into())?)?;
        earn(&mut call, length.into())?;
        charge(&mut call, FUEL_PER_CALL + u64::from(length) / 4).map(|()| answer(flow))
    })?;
    Ok(linker)
}

fn parts<'a>(call: &'a mut Caller<'_, Host>) -> (&'a mut [u8], &'a mut Session) {
    const RUNNING: &str = "a module can call out only while `parse` runs, since start functions are refused";
    let (memory, host) = call.data().memory.expect(RUNNING).data_and_store_mut(call);
    (memory, host.session.as_mut().expect(RUNNING))
}

fn range(memory: &[u8], address: u32, length: u64) -> Result<&[u8]> {
    memory.get(address as usize..address as usize + length as usize).ok_or_else(outside)
}

fn range_mut(memory: &mut [u8], address: u32, length: u32) -> Result<&mut [u8]> {
    memory.get_mut(address as usize..address as usize + length as usize).ok_or_else(outside)
}

fn outside() -> Problem {
    Problem::parser_failed("pointed outside its memory")
}

fn earn(call: &mut Caller<'_, Host>, unpacked_bytes: u64) -> wasmtime::Result<()> {
    let with_earnings = call.get_fuel()? + parts(call).1.earn_fuel(unpacked_bytes);
    call.set_fuel(with_earnings)
}

fn charge(call: &mut Caller<'_, Host>, cost: u64) -> wasmtime::Result<()> {
    let left = call.get_fuel()?.checked_sub(cost);
    call.set_fuel(left.unwrap_or(0))?;
    if left.is_none() { Err(out_of_fuel().into()) } else { Ok(()) }
}

fn answer(flow: Flow) -> u32 {
    u32::from(flow == Flow::Stop)
}

/// Refuses growth with a trap, since a failed allocation would look like any other crash.
struct Limiter {
    most_bytes: u64,
    bytes: u64,
}

impl ResourceLimiter for Limiter {
    fn memory_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        if desired as u64 > self.most_bytes {
            return Err(Problem::over(Limit::Memory, "the parser needs more memory for this file").into());
        }
        self.bytes = desired as u64;
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        if desired > TABLE_ELEMENTS {
            return Err(Problem::parser_failed(format_args!("grew its table past {TABLE_ELEMENTS} entries")).into());
        }
        Ok(true)
    }

    fn instances(&self) -> usize {
        1
    }

    fn tables(&self) -> usize {
        1
    }

    fn memories(&self) -> usize {
        1
    }
}
