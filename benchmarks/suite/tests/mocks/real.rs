// What the mocks of the OpenCL loader share: the real functions, and launches unless the mock `drops` them.

unsafe extern "C" {
    fn dlopen(file: *const c_char, mode: i32) -> Pointer;
    fn dlsym(library: Pointer, name: *const c_char) -> Pointer;
}

/// The real function of that name, which must have type `F`.
unsafe fn real<F: Copy>(name: &CStr) -> F {
    // SAFETY: both are C strings, and the caller vouches for the type.
    unsafe { std::mem::transmute_copy(&dlsym(dlopen(c"libOpenCL.so.1".as_ptr(), 1), name.as_ptr())) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clEnqueueNDRangeKernel(
    queue: Pointer,
    kernel: Pointer,
    axes: u32,
    offset: Pointer,
    global: Pointer,
    local: Pointer,
    waits: u32,
    wait_list: Pointer,
    event: Pointer,
) -> i32 {
    type Launch = unsafe extern "C" fn(Pointer, Pointer, u32, Pointer, Pointer, Pointer, u32, Pointer, Pointer) -> i32;
    type Mark = unsafe extern "C" fn(Pointer, u32, Pointer, Pointer) -> i32;
    // SAFETY: these are the functions' own types, and the arguments are the caller's.
    unsafe {
        match drops(kernel, axes, local.cast()) {
            true => real::<Mark>(c"clEnqueueMarkerWithWaitList")(queue, waits, wait_list, event),
            false => {
                let launch = real::<Launch>(c"clEnqueueNDRangeKernel");
                launch(queue, kernel, axes, offset, global, local, waits, wait_list, event)
            }
        }
    }
}
