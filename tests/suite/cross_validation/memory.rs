//! A search takes a slower way when the fastest does not fit in memory.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use enetd::Code;

use super::*;
use crate::support::Machine;

#[test]
fn less_memory_gives_the_same_scores_until_it_is_refused() {
    let data = Sample::new(150, 60, Family::Gaussian, 3).dataset();
    let (spec, search) = (spec(Family::Gaussian), search(Metric::Deviance));
    let within = |limit| {
        let ((machine, budget), counts) = (Machine::with_memory(limit), Mutex::new(Vec::new()));
        let progress = |done, _| counts.lock().unwrap().push(done);
        let found =
            cross_validate(Folded::Rows(&data, shuffled(10)), &spec, &search, &budget, &progress);
        assert!(counts.lock().unwrap().is_sorted());
        found.map(|found| (found.curves[0].mean.clone(), machine.peak.load(Relaxed)))
    };
    // Each run has one byte less than the one before took, so each needs another way.
    let (wanted, mut peak) = within(usize::MAX).unwrap();
    let mut fallbacks = 0;
    let refusal = loop {
        match within(peak - 1) {
            Ok((scores, own_peak)) => {
                scores
                    .iter()
                    .zip(&wanted)
                    .for_each(|(&score, &wanted)| assert_close(score, wanted));
                (peak, fallbacks) = (own_peak, fallbacks + 1);
            }
            Err(error) => break error,
        }
    };
    assert!(fallbacks >= 2, "only {fallbacks}");
    assert_eq!((refusal.code, &*refusal.detail), (Code::TooLarge, "out of memory"));
}
