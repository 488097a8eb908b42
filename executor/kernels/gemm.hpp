// Matrix products in float32, float64, int32 and int64, with one batch dimension.
#pragma once

#include <memory>

#include "executor/backend.hpp"

namespace primref::kernels {

/// Whether this kernel is faster in float32 than oneDNN, which reaches 70 to 80% of the FMA peak
/// with AVX2, and all of it with AVX-512.
bool gemm_leads_in_float32();

/// The columns in a panel, where `gemm_leads_in_float32`.
inline constexpr std::int64_t kFloat32PanelWidth = 16;

/// `panels`, if given, stands for the right factor. It holds that as [panel, row, column in the
/// panel], with zeros to fill the last panel.
Step gemm_step(const PrimGraph& graph, NodeId id, std::shared_ptr<const void> panels = nullptr);

}  // namespace primref::kernels
