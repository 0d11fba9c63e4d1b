//! Variables and functions, with a log that lets a subshell or a branch be taken back.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::syntax::Node;
use crate::value::{Origin, Value};

#[derive(Clone)]
enum Binding {
    Variable(Rc<[Value]>),
    Function(Rc<Node>),
}

#[derive(Default)]
pub struct Scope {
    /// A function's key ends in `()`, and the positional parameters are the array `@`.
    bindings: BTreeMap<String, Binding>,
    /// Each change, with what it replaced.
    log: Vec<(String, Option<Binding>)>,
    /// How many functions have ever been defined.
    pub definitions: usize,
}

/// A point in the log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mark(usize);

impl Scope {
    pub fn variable(&self, name: &str) -> Option<Rc<[Value]>> {
        if let Binding::Variable(values) = self.bindings.get(name)? { Some(values.clone()) } else { None }
    }

    pub fn function(&self, name: &str) -> Option<Rc<Node>> {
        if self.bindings.is_empty() {
            return None;
        }
        if let Binding::Function(body) = self.bindings.get(&format!("{name}()"))? {
            Some(body.clone())
        } else {
            None
        }
    }

    /// `None` makes its value unknown.
    pub fn set(&mut self, name: &str, values: Option<Rc<[Value]>>) {
        self.bind(name.to_owned(), values.map(Binding::Variable));
    }

    pub fn set_one(&mut self, name: &str, value: Value) {
        self.set(name, Some([value].into()));
    }

    pub fn define(&mut self, name: &str, body: Option<Rc<Node>>) {
        self.definitions += usize::from(body.is_some());
        self.bind(format!("{name}()"), body.map(Binding::Function));
    }

    fn bind(&mut self, key: String, binding: Option<Binding>) {
        let old = self.replace(&key, binding);
        self.log.push((key, old));
    }

    fn replace(&mut self, key: &str, binding: Option<Binding>) -> Option<Binding> {
        match binding {
            Some(binding) => self.bindings.insert(key.to_owned(), binding),
            None => self.bindings.remove(key),
        }
    }

    pub fn mark(&self) -> Mark {
        Mark(self.log.len())
    }

    pub fn undo(&mut self, mark: Mark) {
        for (key, old) in self.log.split_off(mark.0).into_iter().rev() {
            self.replace(&key, old);
        }
    }

    /// The changes since `mark` may or may not have happened.
    pub fn blur(&mut self, mark: Mark) {
        let changes = self.log[mark.0..].iter();
        let latest: BTreeMap<_, _> =
            changes.map(|(key, _)| (key.clone(), self.bindings.get(key).cloned())).collect();
        self.undo(mark);
        for (key, new) in latest {
            let blurred = match new {
                Some(Binding::Variable(new)) => {
                    either(&key, self.variable(&key).as_deref(), new).map(Binding::Variable)
                }
                function => function,
            };
            self.bind(key, blurred);
        }
    }
}

/// What is known of a variable that holds either of two values.
fn either(name: &str, old: Option<&[Value]>, new: Rc<[Value]>) -> Option<Rc<[Value]>> {
    let is_temporary = |values: &[Value]| {
        values.iter().all(|value| value.origin == Origin::Temporary || value.text.is_empty())
    };
    let same = |old: &[Value]| {
        old.len() == new.len() && old.iter().zip(&*new).all(|(a, b)| a.text == b.text && a.origin == b.origin)
    };
    let made_here = new.iter().any(|value| value.origin == Origin::Temporary);
    if old.is_some_and(same) || (made_here && is_temporary(&new) && old.is_none_or(is_temporary)) {
        return Some(new);
    }
    // A command line that may have been stored may be run.
    if let [line] = &*new
        && line.is_literal()
        && line.text.contains(' ')
        && line.text.starts_with(char::is_alphabetic)
    {
        return Some([Value::new(&line.text, Origin::Unknown)].into());
    }
    let plural = new.iter().any(Value::is_plural);
    plural.then(|| [Value { text: format!("${name}"), ..Value::many([]) }].into())
}
