# Each folder lists its families. The file NAME.cpp defines `register_NAME(Library&)`.
# Sources that register nothing go in `ref_sources`.
families = {}
ref_sources = []

subdir('support')
subdir('creation')
subdir('elementwise')
subdir('fft')
subdir('indexing')
subdir('linalg')
subdir('nn')
subdir('random')
subdir('program')
subdir('reduction')
subdir('shape')
subdir('spatial')

ref_support = ref_sources
declarations = []
entries = []
foreach folder, names : families
  foreach name : names
    ref_sources += files(folder / name + '.cpp')
    declarations += f'void register_@name@(Library& library);'
    entries += f'{"@folder@/@name@", register_@name@},'
  endforeach
endforeach
ref_sources += configure_file(
  input: 'families.cpp.in',
  output: 'families.cpp',
  configuration: {
    'DECLARATIONS': '\n'.join(declarations),
    'ENTRIES': '\n'.join(entries),
    'KEPT': '',
  },
)

refs = static_library(
  'primref_refs',
  ref_sources,
  cpp_pch: '../tools/precompiled/refs.hpp',
  dependencies: internal,
  override_options: cold_code,
)
