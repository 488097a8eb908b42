/* An OpenCL backend with buffers of its own. docs/backend-tutorial.md describes it. */
#ifndef OPENCL_DEVICE_H
#define OPENCL_DEVICE_H

#include <primref/plugin.h>

enum { MAX_RANK = 16, MAX_VIEWS = 4, MAX_SETTINGS = 12 };

/* What a kernel is told. kernels.cl declares the same structures. */
typedef struct {
  int64_t type, start, rank, shape[MAX_RANK], strides[MAX_RANK];
} Layout;

typedef struct {
  Layout layouts[MAX_VIEWS];
  int64_t count, settings[MAX_SETTINGS];
} Job;

/* Queues `count` work items of a kernel in kernels.cl. The first tensor is the one it writes. */
int launch(const char* kernel, int64_t count, const DLTensor* const tensors[MAX_VIEWS],
           const int64_t settings[MAX_SETTINGS]);

int allocate(int64_t bytes, void** buffer);
void release(void* buffer);
int copy_to_device(void* buffer, int64_t offset, const void* host, int64_t bytes);
int copy_to_host(void* host, void* buffer, int64_t offset, int64_t bytes);
const char* describe_error(int code);

/* The number by which kernels.cl knows a dtype, or -1. */
int type_of(const DLTensor* tensor);

#endif
