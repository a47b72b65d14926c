//! A worker's whole life: enter the jail, take one task, answer, exit.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::net::UnixStream;

use super::sandbox::{Instance, Outbox, RunEnd, Sandbox, Session};
use crate::jail::{Confined, Jail, socket};
use crate::protocol::spawn::Task;
use crate::protocol::{self, Done, Message, Outcome};

/// A worker's parser.
pub struct LoadedModule<'m> {
    pub sandbox: &'m Sandbox,
    pub fresh: Option<Instance>,
}

pub fn main(socket: UnixStream, jail: &Jail, module: Option<LoadedModule<'_>>) -> ! {
    jail.run(c"rowgate-worker", socket, |socket, confined| serve(socket, confined, module))
}

fn serve(socket: &'static UnixStream, _: &Confined, module: Option<LoadedModule<'_>>) -> io::Result<()> {
    let ([_], mut descriptors) = socket::receive(socket)?;
    // Never dropped, like the socket: closing is not among the calls allowed.
    let upload = descriptors.pop().map(|upload| &*Box::leak(Box::new(File::from(upload))));
    match (protocol::read_json::<Task>(socket)?, module, upload) {
        (Task::Parse(task), Some(module), Some(upload)) => {
            parse(Session::new(*task, upload, Outbox::new(socket)), module)
        }
        (Task::Probe(probe), None, Some(_)) => probe.answer(socket),
        _ => Err(io::ErrorKind::InvalidInput.into()),
    }
}

/// Runs the module, and once more on a fresh instance if a late cell changed a type.
fn parse(mut session: Session, LoadedModule { sandbox, mut fresh }: LoadedModule<'_>) -> io::Result<()> {
    let (mut fuel, mut memory_bytes) = (0, 0);
    let (outcome, mut outbox) = loop {
        let instance = fresh.take().map_or_else(|| sandbox.instantiate(session.task.budget.limits.memory), Ok);
        let mut instance = match instance {
            Ok(instance) => instance,
            Err(problem) => break (Outcome::Refused(problem.into()), session.outbox),
        };
        let run = instance.run(session);
        (fuel, memory_bytes) = (run.fuel.max(fuel), run.memory_bytes.max(memory_bytes));
        match run.session.end(run.trap) {
            RunEnd::Again(again) => session = *again,
            RunEnd::Over(outcome, outbox) => {
                // Exiting gives its memory back sooner.
                std::mem::forget(instance);
                break (*outcome, outbox);
            }
        }
    };
    protocol::write_json(&mut outbox.0, &Message::Done(Done { outcome, fuel, memory_bytes }))?;
    outbox.0.flush()
}
