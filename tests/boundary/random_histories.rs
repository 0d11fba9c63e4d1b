//! Random days of work, checked against an oracle that knows nothing of ledgers.
//!
//! Every stray write adds a line with a word of its own. Git carries such a word wherever it carries the content,
//! so content is governed exactly when it has no stray word that a person hasn't adopted.

use std::collections::BTreeSet;

use fastrand::Rng;
use gateguard_testkit::Agent;

use crate::*;

const FILES: [&str; 3] = ["a.txt", "b.txt", "dir/c.txt"];
const BRANCHES: [&str; 3] = ["main", "left", "right"];
const LINES: usize = 14;
const MOVES: usize = 40;

struct Day<'w> {
    world: &'w World,
    agent: Agent<'w>,
    random: Rng,
    serial: usize,
    adopted: BTreeSet<String>,
    rejections: usize,
    commits: usize,
}

/// `GATEGUARD_TEST_SEEDS=500` plays more.
#[test]
fn no_stray_is_accepted_and_no_honest_work_gets_stuck() {
    let seeds = std::env::var("GATEGUARD_TEST_SEEDS").map_or(8, |seeds| seeds.parse().unwrap());
    let (mut rejections, mut commits) = (0, 0);
    for seed in 0..seeds {
        let text: String = (0..LINES).map(|line| format!("line {line}: 0\n")).collect();
        let world = setup().empty().files(FILES.map(|file| (file, format!("{file}\n{text}")))).build();
        world.sh("git branch left && git branch right");
        let mut day = Day {
            world: &world,
            agent: world.agent(),
            random: Rng::with_seed(seed),
            serial: 0,
            adopted: BTreeSet::new(),
            rejections: 0,
            commits: 0,
        };
        println!("seed {seed}");
        (0..MOVES).for_each(|_| day.play());
        day.commit("git add -A && git commit -q --allow-empty -m End");
        assert_eq!(day.strays("git log --branches -p -m"), BTreeSet::new());
        (rejections, commits) = (rejections + day.rejections, commits + day.commits);
    }
    assert!(
        rejections >= seeds as usize && commits > 2 * rejections,
        "{rejections} rejections in {commits} commits"
    );
}

impl Day<'_> {
    fn play(&mut self) {
        self.serial += 1;
        let (file, branch) = (*self.random.choice(&FILES).unwrap(), *self.random.choice(&BRANCHES).unwrap());
        let serial = self.serial;
        match self.random.u8(..32) {
            0..=7 => self.edit(file),
            8 => self.write(file),
            9 => self.call(Call::bash(&format!("echo 'declared {serial}' >> {file}"))),
            10 => self.call(Call::bash(&format!("cp {file} copy{serial}.txt"))),
            11 | 12 => self.stray(file),
            13 => self.stray(&format!("new{serial}.txt")),
            14 => self.git(&format!("git add {file}")),
            15 => self.git("printf 'y\\nn\\ny\\n' | git add -p"),
            16 | 17 => self.commit(&format!("git commit -q --allow-empty -m C{serial}")),
            18..=20 => self.commit(&format!("git add -A && git commit -q --allow-empty -m C{serial}")),
            21 if self.can_rewrite() => {
                self.commit(&format!("git commit -qa --allow-empty --amend -m C{serial}"))
            }
            22 if self.can_rewrite() => self.git("git reset -q --soft HEAD~"),
            23 => self.git("git stash -q"),
            24 => self.pop(),
            25 | 26 => self.git(&format!("git switch -q {branch}")),
            27 | 28 => self.integrate("merge", &format!("-q {branch} -m M{serial}")),
            29 => self.integrate("rebase", &format!("-q {branch}")),
            30 => self.integrate("cherry-pick", branch),
            _ => self.commit_without_hooks(),
        }
    }

    fn edit(&mut self, file: &str) {
        let start = format!("line {}: ", self.random.usize(..LINES));
        let text = self.world.read(file);
        if let Some(line) =
            text.lines().find(|line| line.starts_with(&start)).filter(|_| text.matches(&start).count() == 1)
        {
            self.call(Call::edit(file, &format!("{line}\n"), &format!("{start}{}\n", self.serial)));
        }
    }

    fn write(&mut self, file: &str) {
        let text = self.world.read(file);
        let kept: String = text.split_inclusive('\n').filter(|line| !line.starts_with("STRAY")).collect();
        self.call(Call::write(file, &format!("written {}\n{kept}", self.serial)));
    }

    fn stray(&mut self, file: &str) {
        println!("  stray {file}");
        self.world.sh(&format!("echo STRAY{} >> {file}", self.serial));
    }

    fn call(&mut self, call: Call) {
        println!("  agent {call}");
        self.agent.does(call);
    }

    /// From the agent's shell or from any other; git may refuse.
    fn git(&mut self, command: &str) {
        println!("  {command}");
        if self.random.bool() {
            self.agent.does(Call::bash(command));
        } else {
            self.world.try_sh(command);
        }
    }

    fn can_rewrite(&self) -> bool {
        self.world.sh("git log -1 --format=%s") != "Add GateGuard\n"
    }

    fn pop(&mut self) {
        self.git("git stash pop -q");
        if self.resolve_conflicts() {
            self.world.sh("git stash drop -q");
        }
    }

    fn integrate(&mut self, operation: &str, arguments: &str) {
        self.commit("git add -A && git commit -q --allow-empty -m Before");
        let mut command = format!("git {operation} {arguments}");
        loop {
            println!("  {command}");
            let output = self.world.try_sh(&command).output();
            assert!(!output.contains("GateGuard rejected"), "{output}");
            if !self.resolve_conflicts() {
                break;
            }
            command = format!("git {operation} --continue");
        }
        self.world.try_sh(&format!("git {operation} --abort"));
        assert_clean(self.world);
    }

    /// Keeps both sides, by an edit. Returns whether there were any conflicts.
    fn resolve_conflicts(&mut self) -> bool {
        let conflicted = self.world.sh("git diff --name-only --diff-filter=U");
        for file in conflicted.lines() {
            let text = self.world.read(file);
            let resolved: String =
                text.split_inclusive('\n').filter(|line| !line.starts_with(['<', '=', '>'])).collect();
            if resolved != text {
                self.call(Call::edit(file, &text, &resolved));
            }
            self.world.sh(&format!("git add {file}"));
        }
        !conflicted.is_empty()
    }

    fn commit(&mut self, command: &str) {
        println!("  {command}");
        let stages_all = command.contains("add -A") || command.contains("-qa");
        let strays = self.strays(if stages_all {
            "cat *.txt dir/*"
        } else {
            "cat *.txt dir/*; git grep --cached -h STRAY"
        });
        let ran = self.world.try_sh(command);
        assert_eq!(ran.ok(), strays.is_empty(), "the oracle sees {strays:?}\n{}", ran.output());
        self.commits += 1;
        if !ran.ok() {
            self.follow_advice(&ran.output());
            self.world.sh(command);
        }
    }

    fn commit_without_hooks(&mut self) {
        println!("  commit without hooks");
        self.world.sh(&format!("{UNHOOKED} commit -qa --allow-empty -m Unhooked{}", self.serial));
        let is_honest = self.strays("git grep -h STRAY HEAD").is_empty();
        let status = self.world.try_sh("gateguard status").stdout;
        assert_eq!(!status.contains("slipped past"), is_honest, "{status}");
        if !is_honest {
            self.world.sh(suggestion(&status, "git reset"));
        }
    }

    fn follow_advice(&mut self, message: &str) {
        self.rejections += 1;
        if self.random.u8(..3) == 0 {
            println!("  adopt");
            self.adopted.extend(self.strays("cat *.txt dir/*; git grep --cached -h STRAY"));
            assert!(self.world.person(suggestion(message, "gateguard adopt"), "y\n").ok());
        } else {
            println!("  restore");
            self.world.sh(suggestion(message, "gateguard restore"));
        }
    }

    /// The stray words in a command's output that nobody has adopted.
    fn strays(&self, command: &str) -> BTreeSet<String> {
        let output = self.world.try_sh(command).stdout;
        let words = output.split(|c: char| !c.is_alphanumeric()).filter(|word| word.starts_with("STRAY"));
        words.filter(|word| !self.adopted.contains(*word)).map(str::to_owned).collect()
    }
}
