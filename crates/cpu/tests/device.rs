//! The device as the runtime uses it.

use std::sync::{Arc, LazyLock, Mutex};

use weft_ir::launch::NdRange;
use weft_preprocess::{NoIncludes, Options};
use weft_runtime::device::{Arg, CodeOptions, Device, DeviceKernel, Extent, Failure, Launch};

static CPU: LazyLock<Arc<dyn Device>> = LazyLock::new(|| {
    // SAFETY: every test starts by waiting here, so no other thread uses the environment.
    unsafe { std::env::set_var("WEFTCL_CACHE_DIR", "") };
    weft_cpu::device()
});

/// The kernel `k`.
fn build(device: &dyn Device, source: &str) -> Arc<dyn DeviceKernel> {
    let options = Options::parse("-cl-std=CL2.0").unwrap();
    let compiled = weft_front::compile("test", source.as_bytes(), &options, &NoIncludes, weft_builtins::library());
    let module = compiled.module.unwrap_or_else(|| panic!("{}", compiled.log));
    let index = module.kernels.iter().position(|kernel| kernel.name == "k").unwrap();
    device.load(Arc::new(module), CodeOptions::default()).unwrap().kernel(index).unwrap()
}

fn buffer(data: &mut [u32]) -> Arg {
    let range = data.as_mut_ptr_range();
    Arg { word: range.start as u64, object: Extent { start: range.start as u64, end: range.end as u64 } }
}

fn scalar(word: u32) -> Arg {
    Arg { word: word.into(), ..Arg::default() }
}

fn run(kernel: &dyn DeviceKernel, items: u64, args: &[Arg]) -> Result<(), Failure> {
    let global = [items, 1, 1];
    let range = NdRange { dims: 1, offset: [0; 3], global, local: kernel.choose_local_size(1, global) };
    // SAFETY: each test keeps its buffers alive.
    unsafe { kernel.run(&Launch { range, args, default_queue: 1, stream: None }) }
}

#[test]
fn code_is_never_used_once_its_facts_are_false() {
    let source = "kernel void k(global uint *a, global uint *b, uint n) {
        size_t i = get_global_id(0); a[i] = n; b[i] = get_local_size(0); a[i] += n; }";
    let kernel = build(&**CPU, source);
    let (mut a, mut b) = ([0; 128], [0; 128]);
    for (same, n, items) in [(false, 3, 128), (true, 3, 128), (false, 4, 128), (false, 3, 7), (false, 3, 128)] {
        let group = kernel.choose_local_size(1, [items, 1, 1])[0] as u32;
        for _ in 0..200 {
            let first = buffer(&mut a);
            run(&*kernel, items, &[first, if same { first } else { buffer(&mut b) }, scalar(n)]).unwrap();
            assert_eq!((a[6], if same { group } else { b[6] }), (n + if same { group } else { n }, group));
            // Gives the background compiler its turn.
            std::thread::sleep(std::time::Duration::from_micros(100));
        }
    }
}

#[test]
fn a_long_first_launch_runs_each_item_once() {
    let source = "kernel void k(global uint *p) { size_t i = get_global_id(0); uint x = i;
        for (uint n = 0; n < p[0]; n++) x = x * 3 + 1;
        p[i + 1] += x; }";
    let mut data = vec![0; 30_012];
    data[0] = 2000;
    run(&*build(&**CPU, source), 30_011, &[buffer(&mut data)]).unwrap();
    let step = |x: u32| (0..2000).fold(x, |x, _| x.wrapping_mul(3).wrapping_add(1));
    let (first, slope) = (step(0), step(1).wrapping_sub(step(0)));
    assert!(data[1..].iter().copied().eq((0..30_011).map(|i| first.wrapping_add(slope.wrapping_mul(i)))));
}

#[test]
fn a_thread_with_a_small_stack_can_compile_and_launch() {
    let kernel = build(&**CPU, "kernel void k(global uint *p) { p[0] = sqrt((float)p[0]); }");
    let launch = move || {
        let mut data = [81];
        run(&*kernel, 1, &[buffer(&mut data)]).map(|()| data[0])
    };
    assert_eq!(std::thread::Builder::new().stack_size(32 << 10).spawn(launch).unwrap().join().unwrap(), Ok(9));
}

#[test]
fn too_much_private_memory_is_refused() {
    let source = "kernel void k(global uint *p) { uint a[400000000]; a[p[0]] = 1; barrier(0); p[1] = a[p[1]]; }";
    let failure = run(&*build(&**CPU, source), 64, &[buffer(&mut [0; 2])]).unwrap_err();
    assert!(failure.contains("private memory"), "{failure}");
}

#[test]
fn a_sub_device_keeps_to_its_own_core() {
    let cpus_used = |unit| {
        let cpus = Mutex::new(std::collections::BTreeSet::new());
        // SAFETY: `sched_getcpu` has no preconditions.
        CPU.sub_device(&[unit]).parallel(1000, &|_| _ = cpus.lock().unwrap().insert(unsafe { libc::sched_getcpu() }));
        cpus.into_inner().unwrap()
    };
    let (first, last) = (cpus_used(0), cpus_used(CPU.info().compute_units - 1));
    assert_eq!((first.len(), last.len(), first == last), (1, 1, CPU.info().compute_units == 1));
    let mut data = [0; 100];
    let kernel = build(&*CPU.sub_device(&[0]), "kernel void k(global uint *p) { p[get_global_id(0)]++; }");
    run(&*kernel, 100, &[buffer(&mut data)]).unwrap();
    assert_eq!(data, [1; 100]);
}

#[test]
fn variables_keep_their_values_and_point_to_each_other() {
    let source = "constant uint table[] = {5, 6}; global uint count = 1; constant uint *global second = table + 1;
        kernel void k(global uint *p) { *p = count *= *second; }";
    let (kernel, mut data) = (build(&**CPU, source), [0]);
    (0..2).for_each(|_| run(&*kernel, 1, &[buffer(&mut data)]).unwrap());
    assert_eq!(data, [36]);
}

#[test]
fn enqueued_blocks_run_in_the_order_of_their_events() {
    let source = "kernel void k(global uint *p, uint status) {
        queue_t queue = get_default_queue();
        clk_event_t gate = create_user_event(), first;
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &gate, &first, ^{
            enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(3), ^{ p[get_global_id(0)] += 1; });
        });
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2, 2), 1, &first, 0,
                       ^(local void *spare) { p[get_local_id(0)] *= 10; }, 16u);
        p[3] = enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1, 1 << 20), ^{ p[0] = 0; });
        if (status != 1) set_user_event_status(gate, status);
        release_event(gate);
        release_event(first);
    }";
    let (kernel, refused) = (build(&**CPU, source), -101i32 as u32);
    for (status, outcome, want) in [
        (0, "", [20, 30, 4, refused]),
        (1, "no kernel sets", [1, 2, 3, refused]),
        (u32::MAX, "set to an error", [1, 2, 3, refused]),
    ] {
        let mut data = [1, 2, 3, 0];
        let failure = run(&*kernel, 1, &[buffer(&mut data), scalar(status)]).err().unwrap_or_default();
        assert!(failure.contains(outcome) && failure.is_empty() == outcome.is_empty(), "{failure}");
        assert_eq!(data, want);
    }
}
