python_module = python.extension_module(
  '_primref',
  binding_sources,
  dependencies: [primref_dep, internal, dlpack, nanobind],
  subdir: 'primref',
  install: true,
  install_rpath: '$ORIGIN' / import('fs').relative_to(library_dir, package_dir),
)

# The build folder gets a whole package, so that it can be imported from there.
python_sources = files(
  '__init__.py',
  '_command.py',
  '_cross_check.py',
  '_custom_ops.py',
  '_decompose.py',
  '_primref.pyi',
  '_torch_checks.py',
  'dynamo.py',
  'py.typed',
  'torch.py',
  'validate.py',
)
foreach source : python_sources
  import('fs').copyfile(source)
endforeach
python.install_sources(python_sources, subdir: 'primref')
