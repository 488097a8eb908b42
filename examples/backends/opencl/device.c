/* The device: its buffers, and its queue of kernels. primref's lock guards all of this. */

#include "device.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

/* The text of kernels.cl. */
extern const char kernel_source[];

constexpr int GROUP_SIZE = 16;

static cl_context context;
static cl_command_queue queue;
static cl_program program;
static char build_log[4096];

static cl_int open_first_device() {
  cl_platform_id platform;
  cl_device_id device;
  const char* source = kernel_source;
  cl_int code = clGetPlatformIDs(1, &platform, nullptr);
  code = code ? code : clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  context = code ? nullptr : clCreateContext(nullptr, 1, &device, nullptr, nullptr, &code);
  queue = code ? nullptr : clCreateCommandQueue(context, device, 0, &code);
  program = code ? nullptr : clCreateProgramWithSource(context, 1, &source, nullptr, &code);
  code = code ? code : clBuildProgram(program, 1, &device, "", nullptr, nullptr);
  if (code == CL_BUILD_PROGRAM_FAILURE) {
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof build_log, build_log,
                          nullptr);
  }
  return code;
}

/* Nothing runs before a buffer exists, so this is where the device is opened. */
int allocate(int64_t bytes, void** buffer) {
  enum { NOT_TRIED = 1 };
  static cl_int opened = NOT_TRIED;
  if (opened == NOT_TRIED) {
    opened = open_first_device();
  }
  cl_int code = opened;
  *buffer = code ? nullptr : clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, nullptr, &code);
  return code;
}

/* OpenCL keeps a buffer until the kernels that use it have run. */
void release(void* buffer) { clReleaseMemObject(buffer); }

int copy_to_device(void* buffer, int64_t offset, const void* host, int64_t bytes) {
  return clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, bytes, host, 0, nullptr, nullptr);
}

int copy_to_host(void* host, void* buffer, int64_t offset, int64_t bytes) {
  return clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, bytes, host, 0, nullptr, nullptr);
}

const char* describe_error(int code) {
  return code == CL_BUILD_PROGRAM_FAILURE ? build_log
         : context == nullptr             ? "found no OpenCL device"
                                          : "see the error codes in CL/cl.h";
}

int type_of(const DLTensor* tensor) {
  static const DLDataType types[] = {{kDLBool, 8, 1}, {kDLUInt, 8, 1},   {kDLInt, 32, 1},
                                     {kDLInt, 64, 1}, {kDLFloat, 32, 1}, {kDLFloat, 64, 1}};
  for (int i = 0; i < (int)(sizeof types / sizeof *types); ++i) {
    if (tensor->dtype.code == types[i].code && tensor->dtype.bits == types[i].bits) {
      return i;
    }
  }
  return -1;
}

int launch(const char* name, int64_t count, const DLTensor* const tensors[MAX_VIEWS],
           const int64_t settings[MAX_SETTINGS]) {
  cl_int code = CL_SUCCESS;
  cl_kernel kernel = clCreateKernel(program, name, &code);
  if (code) {
    return code;
  }
  Job job = {.count = count};
  memcpy(job.settings, settings, sizeof job.settings);
  for (int i = 0; i < MAX_VIEWS; ++i) {
    const DLTensor* tensor = tensors[i] != nullptr ? tensors[i] : tensors[0];
    Layout* layout = &job.layouts[i];
    layout->type = type_of(tensor);
    layout->start = (int64_t)tensor->byte_offset / (tensor->dtype.bits / 8);
    layout->rank = tensor->ndim;
    memcpy(layout->shape, tensor->shape, tensor->ndim * sizeof(int64_t));
    memcpy(layout->strides, tensor->strides, tensor->ndim * sizeof(int64_t));
    code = code ? code : clSetKernelArg(kernel, i + 1, sizeof(cl_mem), &tensor->data);
  }
  cl_mem told =
      code ? nullptr : clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof job, &job, &code);
  code = code ? code : clSetKernelArg(kernel, 0, sizeof(cl_mem), &told);
  /* With one group size, a driver compiles each kernel once. */
  const size_t group = GROUP_SIZE;
  const size_t items = (count + group - 1) / group * group;
  code =
      code ? code
           : clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &group, 0, nullptr, nullptr);
  if (told != nullptr) {
    clReleaseMemObject(told);
  }
  clReleaseKernel(kernel);
  return code;
}
