//! Decode, then solve. An input is a route's path, a line end, and a JSON body.

#![no_main]

use enetd::wire::{self, Route};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for route in Route::ALL {
        let Some(body) = input.strip_prefix(route.path().as_bytes()) else { continue };
        enetd_fuzz::run(|budget| {
            let request = enetd_fuzz::request(route, "application/json", body);
            let reply = wire::respond(request, budget, &|_, _| {})?;
            serde_json::from_slice::<Value>(&reply.body).expect("the reply is JSON");
            Ok(())
        });
    }
});
