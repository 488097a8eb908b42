#include "primref/version.hpp"

#include "executor/fusion/vector/targets.hpp"
// The choice of targets above has to come before Highway's headers.
#include <hwy/targets.h>
#include <oneapi/dnnl/dnnl.h>

#include "primref/core/error.hpp"

namespace primref {

std::string version() { return PRIMREF_VERSION; }

std::string describe_build() {
  const dnnl_version_t& onednn = *dnnl_version();
  // The list starts with the best target, which is the one that dispatch picks.
  const char* target = hwy::TargetName(hwy::SupportedAndGeneratedTargets().front());
  return format_message("primref {} (oneDNN {}.{}.{}, vector target {})",
                        {version(), onednn.major, onednn.minor, onednn.patch, target});
}

}  // namespace primref
