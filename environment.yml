# Everything that builds and tests CoDIMS, for those who cannot use apt. `./run` creates it when it
# needs it; by hand, use `micromamba create -f environment.yml`.
name: codims
channels:
  - conda-forge
  - nodefaults
dependencies:
  - binutils
  - cmake>=3.25
  - gxx=15
  - conda-gcc-specs
  - ninja

  - bzip2
  - cli11=2
  - cpp-httplib=0.43
  - doctest=2
  - eigen=5
  - fast_float=8
  - fmt=12
  - font-ttf-dejavu-sans-mono  # despite its name, it has DejaVuSans.ttf
  - freetype=2
  - libboost-headers=1.90
  - libdeflate
  - libedit
  - libhwy=1.4
  - liblzma-devel
  - libnetcdf
  - libseccomp
  - libsodium
  - libsqlite
  - sqlite>=3.45  # or the solver takes one of 2020 for VTK, which overwrites libsqlite
  - libxml2
  - lz4-c
  - nlohmann_json=3
  - openssl=3
  - pugixml
  - tbb-devel
  - vtk-base=9.7
  - zeromq
  - zlib
  - zstd

  - python=3.12
  - numpy
  - pandas
  - pip
  - pybind11=3
  - pytest
  - pyvista
  - scikit-build-core
