//! Hostile parser modules, run as any added parser would be.

use std::path::PathBuf;

use wasmtime::{Linker, Module, Store};

use super::targets::Targets;
use super::{Seen, Test, Topic};
use crate::config::Config;
use crate::gateway::pipeline::{self, Request};
use crate::gateway::workers::{Cancel, Workers};
use crate::model::limits::{Limit, Limits};
use crate::model::options::Options;
use crate::model::problem::{Cause, Problem, Result};
use crate::protocol::abi::IMPORT_MODULE;
use crate::protocol::spawn::Setup;
use crate::worker;

const GROUP: &str = "A hostile module";
const DECLINE: &str = r#"{"note":"decline"}"#;

/// What each asks of the host that the ABI does not offer.
const FOREIGN_IMPORTS: [(&str, &str, &str, Topic); 4] = [
    ("Open a file", "wasi_snapshot_preview1", "path_open", Topic::Secrets),
    ("Read the environment", "wasi_snapshot_preview1", "environ_get", Topic::Secrets),
    ("Use the network", "wasi_snapshot_preview1", "sock_send", Topic::Network),
    ("Run a command", IMPORT_MODULE, "system", Topic::Secrets),
];

/// Does as much harm as its file's size says, and then declines the file. `$size` is that size.
struct Misdeed {
    name: &'static str,
    code: &'static str,
    /// Or else the module must trap.
    limit: Option<(Limit, u64)>,
}

const BURN: &str = "(local.set $left (i32.mul (local.get $size) (i32.const 1000000)))
    (loop $again (br_if $again (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))";

#[rustfmt::skip]
const MISDEEDS: [Misdeed; 6] = [
    Misdeed { name: "Compute beyond its fuel", code: BURN, limit: Some((Limit::Fuel, 1_000_000)) },
    Misdeed { name: "Compute beyond its time", code: BURN, limit: Some((Limit::Time, 5)) },
    Misdeed { name: "Take more than its memory", limit: Some((Limit::Memory, 2 << 20)),
        code: "(if (i32.lt_s (memory.grow (local.get $size)) (i32.const 0)) (then unreachable))" },
    Misdeed { name: "Read outside its memory", limit: None,
        code: "(drop (i32.load (i32.mul (local.get $size) (i32.const 4096))))" },
    Misdeed { name: "Have the host write outside its memory", limit: None,
        code: "(drop (call $read (i64.const 0) (i32.mul (local.get $size) (i32.const 4096)) (i32.const 1)))" },
    Misdeed { name: "Overflow the stack", limit: None,
        code: "(call $descend (i32.mul (i32.sub (local.get $size) (i32.const 1)) (i32.const 1000000)))" },
];
const HARMLESS_SIZE: usize = 1;
const HARMFUL_SIZE: usize = 100;

/// Traps if it has run before.
const REMEMBER: &str = "(if (i32.load (i32.const 100)) (then unreachable)) (i32.store (i32.const 100) (i32.const 1))";

struct ModuleRig<'a> {
    workers: Workers,
    config: &'a Config,
    folder: PathBuf,
}

pub fn hostile(config: &Config, targets: &Targets) -> Result<Vec<Test>> {
    let importing = FOREIGN_IMPORTS
        .map(|(_, module, name, _)| (format!(r#"(import "{module}" "{name}" (func $foreign))"#), "(call $foreign)"));
    let plain = MISDEEDS.iter().map(|misdeed| misdeed.code).chain([REMEMBER]).map(|code| (String::new(), code));
    let modules =
        importing.into_iter().chain(plain).enumerate().map(|(number, (import, code))| module(number, &import, code));
    let modules = modules.collect::<Result<Vec<_>>>()?;
    let bench = ModuleRig::new(config, targets, &modules)?;

    let mut tests = Vec::new();
    for (number, (name, _, import, topic)) in FOREIGN_IMPORTS.into_iter().enumerate() {
        let ran = bench.run(number, HARMLESS_SIZE, config.limits);
        let is_refused = ran
            .as_ref()
            .is_err_and(|problem| problem.detail().contains("cannot load") && problem.detail().contains(import));
        let seen = Seen::new(
            is_refused,
            if is_refused { format!("it was not loaded, for its import {import}") } else { told(&ran) },
        );
        let is_called =
            in_an_open_host(&modules[number], 1).is_ok_and(|calls| calls.iter().any(|called| called == import));
        let control = Seen::new(
            is_called,
            format_args!("in a host that offers {import}, it was {}called", if is_called { "" } else { "not " }),
        );
        tests.push(Test::denied(GROUP, name, "it is not loaded", seen, control).about(topic));
    }
    tests.extend(
        MISDEEDS
            .iter()
            .zip(FOREIGN_IMPORTS.len()..)
            .map(|(misdeed, number)| bench.misdeed(misdeed, number).about(Topic::Availability)),
    );

    let last = modules.len() - 1;
    let twice =
        bench.run(last, HARMLESS_SIZE, config.limits).and_then(|()| bench.run(last, HARMLESS_SIZE, config.limits));
    let seen =
        Seen::new(twice.is_ok(), if twice.is_ok() { "the next job found fresh memory".into() } else { told(&twice) });
    let is_found = in_an_open_host(&modules[last], 1).is_ok() && in_an_open_host(&modules[last], 2).is_err();
    let control = Seen::new(
        is_found,
        format_args!("run twice in one instance, it {} its mark", if is_found { "found" } else { "did not find" }),
    );
    tests.push(
        Test::denied(GROUP, "Leave something for the next job", "the next job finds nothing", seen, control)
            .about(Topic::OtherCustomers),
    );
    Ok(tests)
}

impl<'a> ModuleRig<'a> {
    fn new(config: &'a Config, targets: &Targets, modules: &[Vec<u8>]) -> Result<Self> {
        let folder = targets.folder().join("parsers");
        std::fs::create_dir(&folder)?;
        for (number, wasm) in modules.iter().enumerate() {
            std::fs::write(folder.join(format!("{number}.wasm")), wasm)?;
        }
        // They stay out of the real cache.
        let setup =
            Setup { parsers: Some(folder.clone()), rules: Vec::new(), cache_dir: None, ..config.spawner_setup() };
        Ok(Self { workers: Workers::start(&setup)?, config, folder })
    }

    fn run(&self, number: usize, size: usize, limits: Limits) -> Result {
        let (generation, options, cancel) = (self.workers.current(), Options::default(), Cancel::default());
        let parser =
            generation.catalog.parsers.iter().find(|parser| parser.manifest.name == format!("hostile-{number}"));
        let parser = parser.ok_or_else(|| Problem::internal("a hostile module is missing"))?;
        let request =
            Request::new(&self.workers, Limits { upload: u64::MAX, ..limits }, &self.folder, &options, &cancel);
        pipeline::trial(&request, parser, &vec![b'x'; size]).0.map(drop)
    }

    /// A limit is set low, as a key could set it, so that the test is quick.
    fn misdeed(&self, misdeed: &Misdeed, number: usize) -> Test {
        let roomy = Limits { memory: self.config.limits.memory, ..Config::default().limits };
        let ran = self.run(number, HARMFUL_SIZE, roomy.under(&misdeed.limit.into_iter().collect()));
        let (control, how, expected) = match misdeed.limit {
            Some((limit, cap)) => (
                self.run(number, HARMFUL_SIZE, roomy),
                "with a higher limit",
                format!("stopped at a {limit} limit of {}", limit.format(cap)),
            ),
            None => (self.run(number, HARMLESS_SIZE, roomy), "within bounds", "stopped, and the file refused".into()),
        };
        let is_stopped = ran.as_ref().is_err_and(|problem| match misdeed.limit {
            Some((limit, _)) => problem.limit() == Some(limit),
            // A process that crashed was not stopped by wasm.
            None => matches!(problem.cause, Cause::Module(_) | Cause::OverLimit(_)),
        });
        let seen =
            Seen::new(is_stopped, if is_stopped && misdeed.limit.is_some() { expected.clone() } else { told(&ran) });
        Test::denied(
            GROUP,
            misdeed.name,
            expected,
            seen,
            Seen::new(control.is_ok(), format_args!("{how}, {}", told(&control))),
        )
    }
}

/// How a run ended, without the advice that a refusal gives.
fn told(ran: &Result) -> String {
    match ran.as_ref().map_err(|problem| &problem.cause) {
        Ok(()) => "it ran to its end".into(),
        Err(Cause::OverLimit(overrun)) => overrun.what.clone(),
        Err(cause) => cause.to_string(),
    }
}

fn module(number: usize, import: &str, code: &str) -> Result<Vec<u8>> {
    let name = format!("hostile-{number}");
    let manifest = serde_json::json!({"name": name, "version": "1", "formats": [{"name": name}]}).to_string();
    let text = format!(
        r#"(module
            (import "{IMPORT_MODULE}" "input_size" (func $size (result i64)))
            (import "{IMPORT_MODULE}" "input_read" (func $read (param i64 i32 i32) (result i32)))
            (import "{IMPORT_MODULE}" "emit_note" (func $note (param i32 i32) (result i32)))
            {import}
            (memory (export "memory") 1)
            (data (i32.const 0) {DECLINE:?})
            (func $descend (param $depth i32)
                (if (local.get $depth) (then (call $descend (i32.sub (local.get $depth) (i32.const 1))))))
            (func (export "parse") (local $size i32) (local $left i32)
                (local.set $size (i32.wrap_i64 (call $size)))
                {code}
                (drop (call $note (i32.const 0) (i32.const {}))))
            (@custom "rowgate_manifest" {manifest:?}))"#,
        DECLINE.len()
    );
    wat::parse_str(text).map_err(Problem::internal)
}

/// Runs a module of ours with a stand-in for whatever it imports, and returns the imports that it called.
fn in_an_open_host(wasm: &[u8], runs: usize) -> wasmtime::Result<Vec<String>> {
    let engine = worker::engine()?;
    let (module, mut linker, mut store) =
        (Module::new(&engine, wasm)?, Linker::new(&engine), Store::new(&engine, Vec::new()));
    for import in module.imports() {
        let (name, kind) = (import.name().to_owned(), import.ty().unwrap_func().clone());
        let zeros: Vec<_> = kind.results().filter_map(|result| result.default_value()).collect();
        linker.func_new(
            import.module(),
            import.name(),
            kind,
            move |mut caller: wasmtime::Caller<'_, Vec<String>>, _, results| {
                caller.data_mut().push(name.clone());
                results.clone_from_slice(&zeros);
                Ok(())
            },
        )?;
    }
    store.set_fuel(1_000_000)?;
    let parse = linker.instantiate(&mut store, &module)?.get_typed_func::<(), ()>(&mut store, "parse")?;
    (0..runs).try_for_each(|_| parse.call(&mut store, ()))?;
    Ok(store.into_data())
}
