//! Stands in for the crate `test`, which `rustc --test` builds on. It runs every test, one at a
//! time, and writes a signed report (see reports.py). Ignored tests run too, unless
//! `EVALUATOR_SKIP_IGNORED` is set.
#![feature(test)]

extern crate test as libtest;
pub use libtest::*;

use std::ffi::{CStr, c_char, c_int};
use std::io::Write;
use std::sync::Mutex;
use std::{fs, process, thread};

struct Report {
    file: fs::File,
    key: Vec<u8>,
    number: usize,
}

static REPORT: Mutex<Option<Report>> = Mutex::new(None);

// This runs before any constructor of the solution.
#[used]
#[link_section = ".preinit_array"]
static OPEN: unsafe extern "C" fn(c_int, *const *const c_char, *const *const c_char) = open;

unsafe extern "C" fn open(_: c_int, _: *const *const c_char, variables: *const *const c_char) {
    let variable = |name: &str| {
        let all = (0..).map(|n| *variables.add(n)).take_while(|each| !each.is_null());
        all.filter_map(|each| CStr::from_ptr(each).to_str().ok()?.strip_prefix(name)).next().unwrap_or("")
    };
    if let Ok(key) = fs::read(variable("EVALUATOR_KEY=")) {
        fs::remove_file(variable("EVALUATOR_KEY=")).unwrap();
        let file = fs::OpenOptions::new().append(true).open(variable("EVALUATOR_REPORT=")).unwrap();
        *REPORT.lock().unwrap() = Some(Report { file, key, number: 0 });
    }
}

pub fn test_main_static(tests: &[&TestDescAndFn]) {
    // A test may start this program again, which then has no key.
    let Some(mut report) = REPORT.lock().unwrap().take() else { return libtest::test_main_static(tests) };
    let skip_ignored = std::env::var_os("EVALUATOR_SKIP_IGNORED").is_some();
    let mut failed = false;
    for test in tests {
        let TestFn::StaticTestFn(function) = test.testfn else { continue };
        let name = test.desc.name.as_slice();
        if test.desc.ignore && skip_ignored {
            report.write(name, "skipped", "");
            continue;
        }
        report.write(name, "started", "");
        println!("test {name} ...");
        let ended = thread::Builder::new().name(name.into()).spawn(function).unwrap().join();
        let problem = problem(test.desc.should_panic, ended);
        let outcome = if problem.is_some() { "failed" } else { "passed" };
        println!("\ntest {name} {outcome}");
        failed |= problem.is_some();
        report.write(name, outcome, &problem.unwrap_or_default());
    }
    process::exit(if failed { 101 } else { 0 });
}

/// None for a pass. A panic has printed its own message.
fn problem(wanted: ShouldPanic, ended: thread::Result<Result<(), String>>) -> Option<String> {
    match (wanted, ended) {
        (ShouldPanic::No, Ok(result)) => result.err(),
        (ShouldPanic::No, Err(_)) => Some(String::new()),
        (_, Ok(_)) => Some("The test did not panic as expected.".into()),
        (ShouldPanic::Yes, Err(_)) => None,
        (ShouldPanic::YesWithMessage(part), Err(panic)) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("");
            (!text.contains(part)).then(|| format!("The panic's message should contain {part:?}."))
        }
    }
}

impl Report {
    fn write(&mut self, name: &str, outcome: &str, message: &str) {
        let fields = [name, outcome, message]
            .map(|text| text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
        let record = format!("{} [\"{}\"]", self.number, fields.join("\",\""));
        self.number += 1;
        let keyed = |pad: u8, text: &[u8]| {
            sha256(self.key.iter().map(|byte| byte ^ pad).chain(text.iter().copied()).collect())
        };
        let signature = keyed(0x5c, &keyed(0x36, record.as_bytes()));
        let hex: String = signature.iter().map(|byte| format!("{byte:02x}")).collect();
        self.file.write_all(format!("{hex} {record}\n").as_bytes()).unwrap();
    }
}

/// FIPS 180-4. Its constants are the fractions of the roots of the first primes.
fn sha256(mut bytes: Vec<u8>) -> Vec<u8> {
    let primes = (2..312u32).filter(|n| (2..*n).all(|d| n % d != 0)).map(f64::from);
    let fraction = |root: f64| (root.fract() * 4294967296.0) as u32;
    let rounds: Vec<u32> = primes.clone().map(|p| fraction(p.cbrt())).collect();
    let mut state: Vec<u32> = primes.take(8).map(|p| fraction(p.sqrt())).collect();
    let bits = bytes.len() as u64 * 8;
    bytes.push(0x80);
    bytes.resize((bytes.len() + 8).next_multiple_of(64) - 8, 0);
    bytes.extend(bits.to_be_bytes());
    let sum = |words: &[u32]| words.iter().fold(0u32, |total, word| total.wrapping_add(*word));
    let mix = |x: u32, a, b| x.rotate_right(a) ^ x.rotate_right(b);
    for block in bytes.chunks(64) {
        let mut w: Vec<u32> = block.chunks(4).map(|b| u32::from_be_bytes(b.try_into().unwrap())).collect();
        for i in 16..64 {
            let (x, y) = (w[i - 15], w[i - 2]);
            w.push(sum(&[w[i - 16], mix(x, 7, 18) ^ x >> 3, w[i - 7], mix(y, 17, 19) ^ y >> 10]));
        }
        let mut v: [u32; 8] = state[..].try_into().unwrap();
        for i in 0..64 {
            let [a, b, c, d, e, f, g, h] = v;
            let one = sum(&[h, mix(e, 6, 11) ^ e.rotate_right(25), e & f ^ !e & g, rounds[i], w[i]]);
            let two = sum(&[mix(a, 2, 13) ^ a.rotate_right(22), a & b ^ a & c ^ b & c]);
            v = [sum(&[one, two]), a, b, c, sum(&[d, one]), e, f, g];
        }
        state = state.iter().zip(v).map(|(x, y)| x.wrapping_add(y)).collect();
    }
    state.iter().flat_map(|word| word.to_be_bytes()).collect()
}
