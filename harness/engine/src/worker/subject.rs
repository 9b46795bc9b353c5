//! A problem, and those that are made from it when they are first needed.

use kernelmark_bench::entry::Problem;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

/// A smaller problem, and its share of the work.
type Smaller = Option<(Rc<dyn Problem>, f64)>;

pub(crate) struct Subject {
    pub problem: Box<dyn Problem>,
    twin: OnceCell<Option<Box<dyn Problem>>>,
    excerpt: OnceCell<Option<Box<Subject>>>,
    /// By the bits of the share that was asked for.
    smaller: RefCell<HashMap<u64, Smaller>>,
}

impl Subject {
    pub fn new(problem: Box<dyn Problem>) -> Self {
        let (twin, excerpt, smaller) = Default::default();
        Self { problem, twin, excerpt, smaller }
    }

    pub fn exact_twin(&self) -> Option<&dyn Problem> {
        self.twin.get_or_init(|| self.problem.exact_twin()).as_deref()
    }

    pub fn excerpt(&self) -> Option<&Self> {
        self.excerpt.get_or_init(|| self.problem.excerpt().map(Self::new).map(Box::new)).as_deref()
    }

    pub fn smaller(&self, share: f64) -> Smaller {
        let make = || self.problem.smaller(share).map(|(problem, share)| (problem.into(), share));
        self.smaller.borrow_mut().entry(share.to_bits()).or_insert_with(make).clone()
    }
}
