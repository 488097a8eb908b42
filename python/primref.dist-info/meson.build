# PyTorch finds the backend "primref" through package metadata. An installed wheel has that from
# pyproject.toml; this copy serves the package in the build folder.
foreach source : ['METADATA', 'entry_points.txt']
  import('fs').copyfile(source)
endforeach
