// All of primref's C++ interface, but for the parts on plug-ins, which need DLPack's header.
#pragma once

#include "primref/core/registry.hpp"
#include "primref/executor/program.hpp"
#include "primref/executor/runtime.hpp"
#include "primref/graph.hpp"
#include "primref/library.hpp"
#include "primref/ops/basic.hpp"
#include "primref/prims.hpp"
#include "primref/tensor_files.hpp"
#include "primref/validate/check.hpp"
#include "primref/version.hpp"
