//! Ruby: puts lines from a class or a module back in it, if they use its methods or constants.

use crate::job::{Job, Shaped};
use crate::report::Role;
use crate::source::Source;

pub fn shape(job: &Job) -> Shaped {
    let used =
        job.containers.iter().rposition(|around| around.is_named || !around.members.is_empty());
    let Some(used) = used else { return job.plain() };
    let mut source = job.outer.clone();
    for container in &job.containers[..=used] {
        source.taken(container.head.as_str(), container.line, Role::Definition);
        source.append(container.members.clone());
    }
    let ends = vec!["end"; used + 1].join("; ");
    if job.is_call {
        source.extend([Source::scaffolding(&ends), job.snippet.verbatim()]);
        return source.into();
    }
    // A lambda lets the lines `return`. Those of an instance's method get one whose `initialize` has not run.
    let object = job.function_head.as_ref().map(|head| {
        match head.contains("self.") || used + 1 < job.containers.len() {
            true => "self",
            false => "(is_a?(Class) ? allocate : Object.new.extend(self))",
        }
    });
    source.extend(
        object.map(|object| Source::scaffolding(&format!("{object}.instance_exec(&lambda do"))),
    );
    source.extend([job.inner.clone(), job.snippet.verbatim()]);
    source.extend(object.map(|_| Source::scaffolding("end)")));
    source.scaffold(ends);
    source.into()
}
