/* The plain C example with a planted fault. FAULT says what goes wrong, and FAULTY_OP where. */

#include <signal.h>
#include <stdlib.h>

#define primref_backend sound_backend
#include "examples/backends/plain_c/backend.c" /* NOLINT(bugprone-suspicious-include) */
#undef primref_backend

static bool is_set(const char* variable, const char* value) {
  const char* found = getenv(variable);
  return found != nullptr && strcmp(found, value) == 0;
}

static int32_t find_unless_missing(const PrimrefCall* call) {
  const bool is_missing = is_set("FAULT", "missing") && is_set("FAULTY_OP", call->op);
  return is_missing ? PRIMREF_DECLINED : find_kernel(call);
}

static int run_with_fault(int32_t kernel, const PrimrefCall* call) {
  const int code = run(kernel, call);
  if (!is_set("FAULTY_OP", call->op)) {
    return code;
  }
  const DLTensor* output = call->outputs;
  const int64_t last = primref_element_count(output) - 1;
  const Number right = get(output, last);
  if (is_set("FAULT", "value") && right.is_real && last >= 2) {
    set(output, last, real(right.real * 1.01 + 0.01));
  } else if (is_set("FAULT", "crash")) {
    raise(SIGSEGV);
  } else if (is_set("FAULT", "shape") && output->ndim > 0) {
    output->shape[0] += 1;
  }
  return is_set("FAULT", "error") ? OUT_OF_MEMORY : code;
}

const PrimrefBackend* primref_backend() {
  static PrimrefBackend backend;
  backend = *sound_backend();
  backend.name = "faulty";
  backend.find_kernel = find_unless_missing;
  backend.run = is_set("FAULT", "entry") ? nullptr : run_with_fault;
  backend.abi_version += is_set("FAULT", "abi") ? 1 : 0;
  return &backend;
}
