sources += files(
  'assembler.cpp',
  'fuser.cpp',
  'gathers.cpp',
  'inliner.cpp',
  'jit/merging.cpp',
  'jit/vector_code.cpp',
  'loop.cpp',
  'loop_kernel.cpp',
  'lowering.cpp',
  'rewrites.cpp',
  'tiling.cpp',
  'vector/arithmetic.cpp',
  'vector/conversion.cpp',
  'vector/math.cpp',
  'vector/movement.cpp',
  'vector/philox.cpp',
  'vector/reduction.cpp',
)

if xbyak.found()
  sources += files('jit/emitter.cpp', 'jit/instructions.cpp')
else
  sources += files('jit/no_emitter.cpp')
endif
