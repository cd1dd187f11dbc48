/* Runs a kernel's plain entry point, knowing nothing of pyker but what docs/reference/manifest.md says.
 *
 *   manifest_host PACKAGE KERNEL LENGTH...
 *
 * The kernel's arguments must be float32 vectors. Element i of argument k starts as 100 * k + i. Prints each
 * array that the kernel writes, or else the exception that it raised, with exit status 3. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kMaxArguments = 16, kRaised = 3 };

struct array {
  const char* name;
  cl_long length;
  cl_float* elements;
  cl_mem buffer;
};

struct error_record {
  cl_int site;
  cl_int unused;
  cl_long values[2];
};

static struct array arrays[kMaxArguments];
static size_t array_count;

static void fail(const char* what, const char* detail) {
  fprintf(stderr, "manifest_host: %s %s\n", what, detail);
  exit(1);
}

static void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) fail("OpenCL refused", call);
}

static int same(const char* left, const char* right) { return left != NULL && strcmp(left, right) == 0; }

static const char* text(const json_t* object, const char* key) {
  return json_string_value(json_object_get(object, key));
}

static struct array* array_named(const char* name) {
  for (size_t index = 0; index < array_count; ++index) {
    if (same(name, arrays[index].name)) return &arrays[index];
  }
  fail("no argument is called", name);
  return NULL;
}

/* The integer formulas that contiguous vectors need. */
static cl_long evaluate(const json_t* formula) {
  if (json_is_integer(formula)) return json_integer_value(formula);
  const char* head = json_string_value(json_array_get(formula, 0));
  const json_t* first = json_array_get(formula, 1);
  const json_t* second = json_array_get(formula, 2);
  if (same(head, "shape") || same(head, "size")) return array_named(json_string_value(first))->length;
  if (same(head, "stride")) return 1;
  if (same(head, "offset")) return 0;
  if (same(head, "+")) return evaluate(first) + evaluate(second);
  if (same(head, "-")) return evaluate(first) - evaluate(second);
  if (same(head, "*")) return evaluate(first) * evaluate(second);
  fail("cannot evaluate", json_dumps(formula, JSON_ENCODE_ANY));
  return 0;
}

static const json_t* find(const json_t* list, const char* name) {
  for (size_t index = 0; index < json_array_size(list); ++index) {
    if (same(text(json_array_get(list, index), "name"), name)) return json_array_get(list, index);
  }
  fail("the manifest has no", name);
  return NULL;
}

static const json_t* find_float32_vectors(const json_t* specialisations) {
  for (size_t index = 0; index < json_array_size(specialisations); ++index) {
    const json_t* arguments = json_object_get(json_array_get(specialisations, index), "arguments");
    int suits = json_array_size(arguments) == array_count;
    for (size_t number = 0; suits && number < array_count; ++number) {
      const json_t* argument = json_array_get(arguments, number);
      suits = same(text(argument, "dtype"), "float32") &&
              json_integer_value(json_object_get(argument, "rank")) == 1;
    }
    if (suits) return json_array_get(specialisations, index);
  }
  fail("no specialisation takes that many", "float32 vectors");
  return NULL;
}

static cl_device_id first_device(void) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
  return device;
}

static cl_kernel build(cl_context context, const char* path, const json_t* entry_point) {
  FILE* file = fopen(path, "rb");
  if (file == NULL) fail("cannot read", path);
  fseek(file, 0, SEEK_END);
  const size_t length = (size_t)ftell(file);
  rewind(file);
  char* source = calloc(length + 1, 1);
  if (fread(source, 1, length, file) != length) fail("cannot read", path);
  fclose(file);

  cl_int status = CL_SUCCESS;
  cl_program program = clCreateProgramWithSource(context, 1, (const char**)&source, NULL, &status);
  check(status, "clCreateProgramWithSource");
  free(source);
  check(clBuildProgram(program, 0, NULL, text(entry_point, "build_options"), NULL, NULL), "clBuildProgram");
  cl_kernel kernel = clCreateKernel(program, text(entry_point, "name"), &status);
  check(status, "clCreateKernel");
  return kernel;
}

static cl_mem upload(cl_context context, void* bytes, size_t size) {
  cl_int status = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, size, bytes, &status);
  check(status, "clCreateBuffer");
  return buffer;
}

static void download(cl_command_queue queue, cl_mem buffer, void* bytes, size_t size) {
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL), "clEnqueueReadBuffer");
}

static void set_parameters(cl_kernel kernel, const json_t* parameters, cl_mem error_slot) {
  for (cl_uint index = 0; index < json_array_size(parameters); ++index) {
    const json_t* parameter = json_array_get(parameters, index);
    if (same(text(parameter, "kind"), "value")) {
      if (!same(text(parameter, "type"), "long")) fail("cannot pass a", text(parameter, "type"));
      const cl_long value = evaluate(json_object_get(parameter, "value"));
      check(clSetKernelArg(kernel, index, sizeof value, &value), "a value");
    } else if (same(text(parameter, "kind"), "buffer")) {
      check(clSetKernelArg(kernel, index, sizeof(cl_mem), &array_named(text(parameter, "argument"))->buffer),
            "a buffer");
    } else {
      if (json_integer_value(json_object_get(parameter, "bytes")) != sizeof(struct error_record))
        fail("unknown", "error slot");
      check(clSetKernelArg(kernel, index, sizeof(cl_mem), &error_slot), "the error slot");
    }
  }
}

/* Gives `sizes`, or null if the list is empty. */
static const size_t* evaluate_sizes(const json_t* formulas, size_t sizes[3]) {
  for (size_t axis = 0; axis < json_array_size(formulas); ++axis)
    sizes[axis] = (size_t)evaluate(json_array_get(formulas, axis));
  return json_array_size(formulas) > 0 ? sizes : NULL;
}

static void enqueue(cl_command_queue queue, cl_kernel kernel, const json_t* specialisation) {
  size_t offset[3];
  size_t global[3];
  size_t local[3];
  const json_t* global_formulas = json_object_get(specialisation, "global_work_size");
  const int keeps_sizes = json_is_true(json_object_get(specialisation, "keeps_work_sizes"));
  check(clEnqueueNDRangeKernel(
            queue, kernel, (cl_uint)json_array_size(global_formulas),
            evaluate_sizes(json_object_get(specialisation, "global_work_offset"), offset),
            evaluate_sizes(global_formulas, global),
            keeps_sizes ? evaluate_sizes(json_object_get(specialisation, "local_work_size"), local) : NULL, 0,
            NULL, NULL),
        "clEnqueueNDRangeKernel");
}

static void print_error(const json_t* site, const struct error_record* record) {
  printf("%s: ", text(site, "exception"));
  for (const char* next = text(site, "message"); *next != '\0'; ++next) {
    if (strncmp(next, "{0}", 3) == 0 || strncmp(next, "{1}", 3) == 0) {
      printf("%lld", (long long)record->values[next[1] - '0']);
      next += 2;
    } else {
      putchar(*next);
    }
  }
  printf(" at %s:%d\n", text(site, "file"), (int)json_integer_value(json_object_get(site, "line")));
}

int main(int argc, char** argv) {
  if (argc < 4 || argc - 3 > kMaxArguments) fail("usage:", "manifest_host PACKAGE KERNEL LENGTH...");
  array_count = (size_t)argc - 3;
  char path[4096];
  snprintf(path, sizeof path, "%s/manifest.json", argv[1]);
  json_error_t json_error;
  const json_t* manifest = json_load_file(path, 0, &json_error);
  if (manifest == NULL) fail(path, json_error.text);
  if (json_integer_value(json_object_get(manifest, "version")) != 1) fail(path, "is not of version 1");

  const json_t* described = find(json_object_get(manifest, "kernels"), argv[2]);
  const json_t* specialisation = find_float32_vectors(json_object_get(described, "specialisations"));
  const json_t* arguments = json_object_get(specialisation, "arguments");
  const json_t* entry_point = json_array_get(json_object_get(specialisation, "entry_points"), 0);

  cl_int status = CL_SUCCESS;
  cl_device_id device = first_device();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  check(status, "clCreateCommandQueue");
  snprintf(path, sizeof path, "%s/%s", argv[1], text(described, "file"));
  cl_kernel kernel = build(context, path, entry_point);

  for (size_t number = 0; number < array_count; ++number) {
    struct array* array = &arrays[number];
    array->name = text(json_array_get(arguments, number), "name");
    array->length = strtol(argv[3 + number], NULL, 10);
    array->elements = calloc((size_t)array->length, sizeof(cl_float));
    for (size_t index = 0; index < (size_t)array->length; ++index)
      array->elements[index] = (cl_float)(100 * number + index);
    array->buffer = upload(context, array->elements, (size_t)array->length * sizeof(cl_float));
  }
  struct error_record record = {0};
  cl_mem error_slot = upload(context, &record, sizeof record);
  set_parameters(kernel, json_object_get(entry_point, "parameters"), error_slot);
  enqueue(queue, kernel, specialisation);

  download(queue, error_slot, &record, sizeof record);
  if (record.site != 0) {
    print_error(json_array_get(json_object_get(entry_point, "error_sites"), (size_t)record.site - 1),
                &record);
    return kRaised;
  }
  for (size_t number = 0; number < array_count; ++number) {
    const struct array* array = &arrays[number];
    if (!json_is_true(json_object_get(json_array_get(arguments, number), "written"))) continue;
    download(queue, array->buffer, array->elements, (size_t)array->length * sizeof(cl_float));
    printf("%s:", array->name);
    for (cl_long index = 0; index < array->length; ++index) printf(" %g", array->elements[index]);
    putchar('\n');
  }
  return 0;
}
