//! Memory that is reserved bit by bit, as a decoder finds out how much it needs.

use std::sync::Mutex;

use super::slots::PIECE;
use crate::budget::Reservation;
use crate::{Budget, Result};

/// The least that is asked of the host at a time.
const STEP: usize = 32 << 10;

/// A reservation that grows. Threads may share it.
pub struct Ledger<'a> {
    pub budget: &'a Budget,
    account: Mutex<Account>,
}

struct Account {
    reservation: Reservation,
    unspent: usize,
}

impl<'a> Ledger<'a> {
    pub fn new(budget: &'a Budget) -> Result<Self> {
        let account = Account { reservation: budget.reserve(STEP)?, unspent: STEP };
        Ok(Self { budget, account: Mutex::new(account) })
    }

    /// Pays for `count` things of `size` bytes that are about to be allocated. It also polls the
    /// budget, so a loop that keeps charging needs no check of its own.
    pub fn charge(&self, count: usize, size: usize) -> Result<()> {
        let bytes = count.saturating_mul(size);
        let mut account = self.account.lock().expect("nothing panics under the lock");
        if bytes > account.unspent {
            self.budget.check()?;
            let more = bytes.max(STEP);
            account.reservation.absorb(self.budget.reserve(more)?);
            account.unspent += more;
        }
        account.unspent -= bytes;
        Ok(())
    }

    /// Appends to a list, paying for its growth and polling the budget.
    #[inline]
    pub fn push<T>(&self, list: &mut Vec<T>, item: T) -> Result<()> {
        if list.len() == list.capacity() {
            let more = (list.len() / 4).max(list.len().clamp(4, 1024));
            self.charge(more, size_of::<T>())?;
            list.reserve_exact(more);
        }
        list.push(item);
        if list.len().is_multiple_of(PIECE) {
            self.budget.check()?;
        }
        Ok(())
    }

    pub fn close(self) -> Reservation {
        self.account.into_inner().expect("nothing panics under the lock").reservation
    }
}
