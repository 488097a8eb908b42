#include "primref/version.hpp"

#include <hwy/targets.h>
#include <oneapi/dnnl/dnnl.h>

#include "executor/fusion/tile.hpp"

namespace primref {

std::string version() { return PRIMREF_VERSION; }

std::string describe_build() {
  const dnnl_version_t& onednn = *dnnl_version();
  const char* target = hwy::TargetName(fusion::vector_target());
  return format_message("primref {} (oneDNN {}.{}.{}, vector target {})",
                        {version(), onednn.major, onednn.minor, onednn.patch, target});
}

}  // namespace primref
