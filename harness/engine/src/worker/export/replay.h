/* What main.c needs to repeat a kernel's launches and check them. It declares the few OpenCL calls that it makes, so it
 * builds without OpenCL's headers. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void *Handle;
int clGetPlatformIDs(unsigned, Handle *, unsigned *);
int clGetDeviceIDs(Handle, uint64_t, unsigned, Handle *, unsigned *);
int clGetDeviceInfo(Handle, unsigned, size_t, void *, size_t *);
Handle clCreateContext(const intptr_t *, unsigned, const Handle *, void *, void *, int *);
Handle clCreateCommandQueue(Handle, Handle, uint64_t, int *);
Handle clCreateBuffer(Handle, uint64_t, size_t, void *, int *);
Handle clCreateSubBuffer(Handle, uint64_t, unsigned, const void *, int *);
Handle clCreateImage2D(Handle, uint64_t, const unsigned *, size_t, size_t, size_t, void *, int *);
Handle clCreateProgramWithSource(Handle, unsigned, const char **, const size_t *, int *);
Handle clCreateProgramWithBinary(Handle, unsigned, const Handle *, const size_t *, const char **, int *, int *);
int clBuildProgram(Handle, unsigned, const Handle *, const char *, void *, void *);
int clGetProgramInfo(Handle, unsigned, size_t, void *, size_t *);
int clGetProgramBuildInfo(Handle, Handle, unsigned, size_t, void *, size_t *);
Handle clCreateKernel(Handle, const char *, int *);
int clSetKernelArg(Handle, unsigned, size_t, const void *);
int clEnqueueNDRangeKernel(Handle, Handle, unsigned, const size_t *, const size_t *, const size_t *, unsigned, void *,
                           void *);
int clEnqueueFillBuffer(Handle, Handle, const void *, size_t, size_t, size_t, unsigned, void *, void *);
int clEnqueueReadBuffer(Handle, Handle, unsigned, size_t, size_t, void *, unsigned, void *, void *);
int clEnqueueWriteBuffer(Handle, Handle, unsigned, size_t, size_t, const void *, unsigned, void *, void *);
int clReleaseKernel(Handle);
enum {
    CL_MEM_READ_WRITE = 1,
    CL_MEM_READ_ONLY = 4,
    CL_MEM_COPY_HOST_PTR = 32,
    CL_DEVICE_NAME = 0x102B,
    CL_RGBA = 0x10B5,
    CL_UNSIGNED_INT32 = 0x10DC,
    CL_PROGRAM_BINARY_SIZES = 0x1165,
    CL_PROGRAM_BINARIES = 0x1166,
    CL_PROGRAM_BUILD_LOG = 0x1183,
    CL_BUFFER_CREATE_TYPE_REGION = 0x1220,
};

/* The bytes on each side of a buffer. */
#define GUARD ((size_t)16384)
#define POISON 0xff
#define LAUNCHES 16

typedef struct {
    size_t bytes;
    /* Whether its elements have 8 bytes. */
    int is_wide;
    /* The file of what it holds at the start of every launch, if anything. */
    const char *initial;
    /* For an output, the file of its check. For floats of `float_bytes`, that has two doubles for each: its value, and
     * a tolerance that is negative where it must be left alone. For integers, it has the very bytes. */
    const char *expected;
    size_t float_bytes;
    /* The most that the squares of its errors may add up to, or 0 for any. */
    double most_squared_error;
    /* These are set by `check`. The last two have the guard bands too. */
    uint16_t number;
    Handle memory;
    Handle whole;
    unsigned char *copy;
} Buffer;

typedef struct {
    size_t bytes;
    const void *value;
} Argument;

#define BUFFER(buffer) ((Argument){sizeof(Handle), &(buffer).memory})
#define IMAGE(image) ((Argument){sizeof(Handle), &(image)})
#define LOCAL(bytes) ((Argument){(bytes), NULL})
#define SCALAR(type, value) ((Argument){sizeof(type), &(type){value}})

static Handle device, context, queue;
static const char *folder = "";

static inline void require(int code, const char *action) {
    if (code != 0) {
        printf("FAILED: %s gave error %d\n", action, code);
        exit(1);
    }
}

static inline void *allocate(size_t bytes) {
    void *memory = calloc(bytes + 1, 1);
    require(memory == NULL, "allocating");
    return memory;
}

/* A file from beside the program, or else from the current folder, with a zero after it. */
static inline void *load(const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(*folder ? path : name, "rb");
    file = file ? file : fopen(name, "rb");
    if (!file || fseek(file, 0, SEEK_END) != 0) {
        printf("%s cannot be read: run this in its own folder\n", name);
        exit(2);
    }
    const size_t bytes = (size_t)ftell(file);
    void *contents = allocate(bytes);
    rewind(file);
    require(fread(contents, 1, bytes, file) != bytes, name);
    fclose(file);
    return contents;
}

/* Opens the device whose number is the program's argument, or else the one of that name, or else the first. */
static inline void open_device(int argc, char **argv, const char *wanted) {
    Handle platforms[32], devices[256];
    unsigned platform_count = 0, count = 0;
    char name[1024] = "", *slash = strrchr(argv[0], '/');
    if (slash) {
        *slash = 0;
        folder = argv[0];
    }
    setvbuf(stdout, NULL, _IONBF, 0);
    clGetPlatformIDs(32, platforms, &platform_count);
    for (unsigned at = 0; at < platform_count && at < 32 && count < 256; at++) {
        unsigned more = 0;
        if (clGetDeviceIDs(platforms[at], 0xffffffff, 256 - count, devices + count, &more) == 0)
            count += more < 256 - count ? more : 256 - count;
    }
    unsigned chosen = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
    for (unsigned at = count; argc == 1 && at-- > 0;)
        if (clGetDeviceInfo(devices[at], CL_DEVICE_NAME, sizeof name, name, NULL) == 0 && strstr(name, wanted))
            chosen = at;
    if (chosen >= count) {
        printf("there is no device %u; there are %u\n", chosen, count);
        exit(2);
    }
    int code = clGetDeviceInfo(device = devices[chosen], CL_DEVICE_NAME, sizeof name, name, NULL);
    printf("device %u of %u: %s\n", chosen, count, name);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    require(code, "clCreateContext");
    queue = clCreateCommandQueue(context, device, 0, &code);
    require(code, "clCreateCommandQueue");
}

static inline Handle compile(Handle program, const char *options) {
    const int code = clBuildProgram(program, 1, &device, options, NULL, NULL);
    size_t bytes = 0;
    if (code != 0 && clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes) == 0) {
        char *log = allocate(bytes);
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
        puts(log);
    }
    require(code, "clBuildProgram");
    return program;
}

/* NVIDIA's compiler refuses the instructions of sm_90a, so a source hides them behind `mark` in PTX comments. Its PTX
 * is then built again, without the marks and for that target. */
static inline Handle build(const char *file, const char *options, const char *mark) {
    const char *source = load(file);
    int code = 0;
    Handle program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
    require(code, "clCreateProgramWithSource");
    compile(program, options);
    if (!mark)
        return program;
    size_t bytes = 0;
    require(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL), "clGetProgramInfo");
    char *ptx = allocate(bytes + 1), *at = NULL;
    require(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(char *), &ptx, NULL), "clGetProgramInfo");
    for (at = strstr(ptx, mark); at; at = strstr(at, mark))
        memset(at, ' ', strlen(mark));
    if ((at = strstr(ptx, ".target sm_90,"))) {
        at += strlen(".target sm_90");
        memmove(at + 1, at, strlen(at));
        *at = 'a';
        bytes++;
    }
    program = clCreateProgramWithBinary(context, 1, &device, &bytes, (const char **)&ptx, NULL, &code);
    require(code, "clCreateProgramWithBinary");
    return compile(program, options);
}

/* Of texels of four unsigned integers. */
static inline Handle image(const char *file, size_t width, size_t height) {
    const unsigned format[2] = {CL_RGBA, CL_UNSIGNED_INT32};
    int code = 0;
    Handle made =
        clCreateImage2D(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, format, width, height, 0, load(file), &code);
    require(code, "clCreateImage2D");
    return made;
}

static inline void launch(Handle program, const char *name, const size_t *global, const size_t *local, unsigned count,
                          const Argument *arguments) {
    int code = 0;
    Handle kernel = clCreateKernel(program, name, &code);
    require(code, "clCreateKernel");
    for (unsigned at = 0; at < count; at++)
        require(clSetKernelArg(kernel, at, arguments[at].bytes, arguments[at].value), "clSetKernelArg");
    require(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, global, local, 0, NULL, NULL), name);
    clReleaseKernel(kernel);
}

static inline void zero(Buffer *buffer) {
    require(clEnqueueFillBuffer(queue, buffer->memory, "", 1, 0, buffer->bytes, 0, NULL, NULL), "clEnqueueFillBuffer");
}

static inline void download(Buffer *buffer) {
    require(clEnqueueReadBuffer(queue, buffer->whole, 1, 0, buffer->bytes + 2 * GUARD, buffer->copy, 0, NULL, NULL),
            "clEnqueueReadBuffer");
}

static inline void upload(Buffer *buffer) {
    require(clEnqueueWriteBuffer(queue, buffer->whole, 1, 0, buffer->bytes + 2 * GUARD, buffer->copy, 0, NULL, NULL),
            "clEnqueueWriteBuffer");
}

static inline void round_trip(Buffer *buffer) {
    download(buffer);
    upload(buffer);
}

/* Signalling NaNs, which differ from buffer to buffer. */
static inline unsigned char guard_byte(const Buffer *buffer, size_t at) {
    const uint32_t words[2] = {0x7fa09090u + buffer->number % 64,
                               (buffer->is_wide ? 0x7ff29090u : 0x7fa29090u) + buffer->number % 64};
    return ((const unsigned char *)words)[at % 8];
}

static inline void create(Buffer *buffer, uint16_t number) {
    buffer->number = number;
    const size_t region[2] = {GUARD, buffer->bytes ? buffer->bytes : 8};
    int code = 0;
    buffer->whole = clCreateBuffer(context, CL_MEM_READ_WRITE, region[1] + 2 * GUARD, NULL, &code);
    require(code, "clCreateBuffer");
    buffer->memory = clCreateSubBuffer(buffer->whole, 0, CL_BUFFER_CREATE_TYPE_REGION, region, &code);
    require(code, "clCreateSubBuffer");
    buffer->copy = allocate(buffer->bytes + 2 * GUARD);
    memset(buffer->copy + GUARD, POISON, buffer->bytes);
    for (size_t at = 0; at < GUARD; at++)
        buffer->copy[at] = buffer->copy[GUARD + buffer->bytes + at] = guard_byte(buffer, at);
}

/* What each launch finds in its outputs and workspaces, in turn after the first. None may make a difference. */
static const char *const STARTS[] = {
    "NaN", "other numbers", "half of the last result", "the other half of it", "the last result", "zeros"};

static inline unsigned start_of(unsigned number) {
    return number == 0 ? 0 : 1 + (number - 1) % 5;
}

static inline void prepare(Buffer *buffer, unsigned number) {
    unsigned char *bytes = buffer->copy + GUARD;
    const unsigned start = start_of(number);
    void *file = buffer->initial ? load(buffer->initial) : buffer->float_bytes ? load(buffer->expected) : NULL;
    if (buffer->initial)
        memcpy(bytes, file, buffer->bytes);
    for (size_t at = 0; !buffer->initial && start != 0 && start != 4 && at < buffer->bytes; at += 4) {
        const uint32_t random = (uint32_t)((at / 8 + number / 5) * 0x9e3779b97f4a7c15u >> 32);
        const uint32_t word = start == 5 ? 0 : (start == 1 ? 0x40000001u : 0xc0000002u) | (random & 0x07fffffcu);
        const int is_gap = file && ((double *)file)[at / buffer->float_bytes * 2 + 1] < 0;
        if (!is_gap && (start == 1 || start == 5 || random >> 31 == start % 2))
            memcpy(bytes + at, &word, buffer->bytes - at < 4 ? buffer->bytes - at : 4);
    }
    free(file);
    upload(buffer);
}

static inline int floats_are_right(const Buffer *buffer, const double *expected) {
    const size_t size = buffer->float_bytes;
    double squares = 0;
    for (size_t at = 0; at < buffer->bytes / size; at++) {
        const unsigned char *bytes = buffer->copy + GUARD + at * size;
        const double value = expected[2 * at], tolerance = expected[2 * at + 1];
        const double actual = size == 4 ? *(const float *)bytes : *(const double *)bytes, error = actual - value;
        const int is_poison = bytes[0] == POISON && memcmp(bytes, bytes + 1, size - 1) == 0;
        const int is_finite = value * 0 == 0;
        if (tolerance < 0 ? !is_poison
            : is_finite   ? !(error <= tolerance && -error <= tolerance)
                          : actual * 0 == 0 || is_poison) {
            printf("element %zu is %.9e, and should be %.9e within %.1e\n", at, actual, value, tolerance);
            return 0;
        }
        squares += is_finite ? error * error : 0;
    }
    if (buffer->most_squared_error > 0 && squares > buffer->most_squared_error) {
        printf("the squares of the errors add up to %.3e, which is over %.3e\n", squares, buffer->most_squared_error);
        return 0;
    }
    return 1;
}

static inline int is_right(Buffer *buffer) {
    download(buffer);
    for (size_t at = 0; at < GUARD; at++)
        if (buffer->copy[at] != guard_byte(buffer, at) ||
            buffer->copy[GUARD + buffer->bytes + at] != guard_byte(buffer, at)) {
            puts("a kernel wrote outside the buffer");
            return 0;
        }
    if (!buffer->expected && !buffer->initial)
        return 1;
    unsigned char *expected = load(buffer->expected ? buffer->expected : buffer->initial);
    size_t same = 0;
    while (!buffer->float_bytes && same < buffer->bytes && expected[same] == buffer->copy[GUARD + same])
        same++;
    const int right = buffer->float_bytes ? floats_are_right(buffer, (double *)expected) : same == buffer->bytes;
    if (!right && !buffer->float_bytes)
        printf("byte %zu %s\n", same, buffer->expected ? "is wrong" : "of an input was changed");
    free(expected);
    return right;
}

/* Runs `commands` again and again, and ends the program unless every buffer is right every time. */
static inline void check(const char *problem, Buffer *buffers, unsigned count, void (*commands)(void)) {
    for (unsigned at = 0; at < count; at++)
        create(&buffers[at], (uint16_t)at);
    for (unsigned number = 0; number < LAUNCHES; number++) {
        for (unsigned at = 0; at < count; at++)
            prepare(&buffers[at], number);
        commands();
        for (unsigned at = 0; at < count; at++)
            if (!is_right(&buffers[at])) {
                printf("FAILED: %s, buffer %u, in launch %u, which found %s in its outputs and workspaces\n", problem,
                       at, number + 1, STARTS[start_of(number)]);
                exit(1);
            }
    }
    printf("passed: %s\n", problem);
}
