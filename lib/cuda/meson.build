subdir('wavelet')
subdir('ht')
subdir('classic')

# What the library links for its CUDA side.
have_cuda = false
cuda_deps = []
cuda_objects = static_library('dwt-cuda', 'absent.c',
  include_directories: private_includes,
  gnu_symbol_visibility: 'hidden',
  build_by_default: false).extract_all_objects(recursive: false)
cuda_kernel_objects = []
