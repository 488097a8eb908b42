project(
  'primref',
  'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.4',
  default_options: [
    'c_std=c23',
    'cpp_std=c++23',
    'optimization=2',
    'debug=false',
    'warning_level=2',
  ],
)

cpp = meson.get_compiler('cpp')
oldest_compiler = {'clang': '22', 'gcc': '16'}.get(cpp.get_id(), '0')
assert(
  cpp.version().version_compare('>=' + oldest_compiler),
  'primref needs @0@ @1@ or later, but found @2@'.format(cpp.get_id(), oldest_compiler, cpp.version()),
)
add_project_arguments(
  cpp.get_supported_arguments(
    # A fused multiply-add rounds once where the reference rounds twice.
    '-ffp-contract=off',
    # Headers export what they declare with a pragma: the public ones, and the few internal ones
    # that the command and the Python module use.
    '-fvisibility=hidden',
    '-fvisibility-inlines-hidden',
    '-fno-semantic-interposition',
    # Designated initialisers leave out the members whose defaults suit.
    '-Wno-missing-field-initializers',
  ),
  language: 'cpp',
)

# What is not installed comes from the wraps in subprojects/.
third_party = {
  'include_type': 'system',
  # miniz calls POSIX functions, which strict C hides.
  'default_options': ['c_std=gnu23', 'default_library=static', 'warning_level=0'],
}
dlpack = dependency('dlpack', kwargs: third_party)
fmt = dependency('fmt', kwargs: third_party)
hwy = dependency(
  'libhwy',
  version: '>=1.4',
  include_type: 'system',
  default_options: ['default_library=static', 'test_standalone=true'],
)
hwy_sort = dependency('libhwy-contrib', kwargs: third_party)
miniz = dependency('miniz', kwargs: third_party)
range_v3 = dependency('range-v3', kwargs: third_party)
simdjson = dependency('simdjson', kwargs: third_party)
openmp = dependency('openmp')
# The emitter writes x86-64 code for the System V calling convention.
has_emitter = host_machine.cpu_family() == 'x86_64' and host_machine.system() != 'windows'
xbyak = dependency(has_emitter ? 'xbyak' : '', required: has_emitter, kwargs: third_party)

dnnl = dependency('dnnl', version: '>=3.5', required: false, include_type: 'system')
if not dnnl.found()
  cmake = import('cmake')
  onednn_options = cmake.subproject_options()
  onednn_options.add_cmake_defines(
    {
      'CMAKE_BUILD_TYPE': 'Release',
      'ONEDNN_BUILD_EXAMPLES': false,
      'ONEDNN_BUILD_GRAPH': false,
      'ONEDNN_BUILD_TESTS': false,
      'ONEDNN_ENABLE_ITT_TASKS': false,
      'ONEDNN_ENABLE_JIT_PROFILING': false,
      'ONEDNN_ENABLE_PRIMITIVE': 'CONVOLUTION;DECONVOLUTION;ELTWISE;MATMUL;REORDER',
      'ONEDNN_LIBRARY_TYPE': 'STATIC',
    },
  )
  # Its objects are position-independent, which meson cannot tell from a target without sources.
  onednn_options.append_compile_args('cpp', '-fPIC', target: 'dnnl')
  onednn_options.set_install(false)
  onednn_options.set_override_option('warning_level', '0')
  dnnl = cmake.subproject('onednn', options: onednn_options).dependency('dnnl', include_type: 'system')
endif

public_headers = include_directories('include')
internal = declare_dependency(
  # clang-tidy cannot read GCC's precompiled headers, and needs the folder of their sources.
  include_directories: [public_headers, include_directories('.', 'tools/precompiled')],
  # core/element.hpp takes its half-precision types from Highway.
  dependencies: hwy.partial_dependency(compile_args: true, includes: true),
)

# For code that is off the hot path, such as refs, build time matters more than speed.
cold_code = get_option('optimization') in ['2', '3'] ? ['optimization=1'] : []

# The flag for the code that asks which ops a selective build keeps.
selection = []
if get_option('ops').length() > 0
  selection = ['-DPRIMREF_SELECTED_OPS="@0@"'.format(','.join(get_option('ops')))]
endif

sources = []
parts = []
subdir('core')
subdir('io')
subdir('prims')
subdir('refs')
subdir('decomp')
subdir('executor')
subdir('validate')

dependencies = [internal, dlpack, dnnl, fmt, hwy, hwy_sort, miniz, openmp, range_v3, simdjson, xbyak]
parts += static_library(
  'primref_engine',
  sources,
  cpp_pch: 'tools/precompiled/engine.hpp',
  override_options: ['b_ndebug=true'],
  dependencies: dependencies,
)
# Calls inside the library need not go through its table of symbols.
direct_calls = cpp.get_supported_link_arguments('-Wl,-Bsymbolic-functions')
if selection.length() == 0
  libprimref = library(
    'primref',
    link_whole: parts + refs,
    link_args: direct_calls,
    dependencies: dependencies,
    install: not meson.is_subproject(),
  )
else
  # The linker takes from `refs` only the families that the generated source registers.
  select_ops = executable(
    'select_ops',
    'tools/select_ops.cpp',
    cpp_args: selection,
    link_whole: parts + refs,
    dependencies: dependencies,
  )
  libprimref = library(
    'primref',
    custom_target(
      input: 'refs/families.cpp.in',
      output: 'selected_families.cpp',
      command: [select_ops, '@INPUT@', '@OUTPUT@'],
    ),
    objects: refs.extract_objects(ref_support),
    link_whole: parts,
    link_with: refs,
    link_args: direct_calls,
    dependencies: dependencies,
    install: not meson.is_subproject(),
  )
endif
primref_dep = declare_dependency(
  link_with: libprimref,
  include_directories: public_headers,
  compile_args: selection,
)
meson.override_dependency('primref', primref_dep)
# A plug-in needs one header, and links nothing.
meson.override_dependency(
  'primref-plugin',
  declare_dependency(include_directories: public_headers, dependencies: dlpack),
)

if not meson.is_subproject()
  install_subdir('include/primref', install_dir: get_option('includedir'), install_tag: 'devel')
  pkgconfig = import('pkgconfig')
  # Some builds of pkg-config take the prefix to be two folders up, which lib/TRIPLET would break.
  pkgconfig_dir = get_option('datadir') / 'pkgconfig'
  pkgconfig.generate(
    name: 'primref',
    description: 'ATen ops as references on a few primitives',
    # Naming the target adds its dependencies and their flags, which only a static library needs.
    libraries: get_option('default_library') == 'shared' ? ['-L${libdir}', '-lprimref'] : libprimref,
    install_dir: pkgconfig_dir,
  )
  pkgconfig.generate(
    name: 'primref-plugin',
    description: 'The C header for primref backends',
    install_dir: pkgconfig_dir,
  )

  python = import('python').find_installation(
    'python3',
    modules: ['nanobind'],
    required: get_option('python'),
    pure: false,
  )
  library_dir = get_option('prefix') / get_option('libdir')
  command_dir = get_option('bindir')
  if python.found()
    package_dir = get_option('prefix') / python.get_install_dir(subdir: 'primref')
    # A wheel's scripts end up at an unknown distance from its libraries.
    command_dir = get_option('wheel') ? python.get_install_dir(subdir: 'primref') : command_dir
  endif

  subdir('cli')
  subdir('python')
  if selection.length() == 0 and not get_option('wheel')
    subdir('bench')
    subdir('examples')
    subdir('tests')
  endif
endif
