//! What earlier parts of a command put in harm's way. A snapshot is taken before any part runs.

use std::path::Path;

use gateguard_shell::{Analysis, Command, Destruction, Effect, GitLoss, Loss, Operand};

/// The command's destructions, widened by what it first moves into a doomed directory (`mv a b && rm -r b`)
/// or puts in a doomed stash (`git stash && git stash drop`).
pub fn with_earlier_steps(analysis: &Analysis) -> Vec<Destruction> {
    let mut destructions = analysis.destructions.clone();
    let mut stashed = Vec::new();
    for destruction in &mut destructions {
        match &mut destruction.loss {
            Loss::Paths { targets, .. } => add_moved(analysis, targets),
            Loss::Git { dir, what: GitLoss::Stash { .. } } if analysis.commands.iter().any(makes_a_stash) => {
                let cwd = Some(dir.clone());
                stashed.push(Destruction { loss: Loss::Unresolved { cwd }, ..destruction.clone() });
            }
            _ => {}
        }
    }
    destructions.extend(stashed);
    destructions
}

/// Backwards, so that a chain of moves is followed to its start.
fn add_moved(analysis: &Analysis, targets: &mut Vec<Operand>) {
    for write in analysis.writes.iter().rev() {
        let (Effect::Move { from }, Operand::Path(to)) = (&write.effect, &write.target) else { continue };
        let doomed = targets.iter().any(|target| {
            let inside_destination = match target {
                Operand::Path(path) => path.starts_with(to) && !path.exists(),
                Operand::Glob(glob) => Path::new(glob).starts_with(to),
            };
            inside_destination || to.ancestors().any(|dir| target.matches(dir))
        });
        if doomed {
            targets.push(from.clone());
        }
    }
}

fn makes_a_stash(command: &Command) -> bool {
    let mut from_stash = command.words.iter().skip_while(|word| *word != "stash");
    let pushes = from_stash.next().is_some()
        && from_stash.next().is_none_or(|verb| verb.starts_with('-') || verb == "push" || verb == "save");
    pushes || command.inner.iter().any(makes_a_stash)
}
