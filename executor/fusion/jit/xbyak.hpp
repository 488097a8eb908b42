// Xbyak, in a namespace of its own. oneDNN bundles another version, and a static link would merge
// the inline functions of the two, whose classes differ.
#pragma once

#define Xbyak PrimrefXbyak
#include <xbyak/xbyak.h>
