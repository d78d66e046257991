# A test of GPU code is built once for each entry: name -> the dependency that holds libdwt and Check's main().
device_variants = {}

if have_cuda
  gpu_library_dep = declare_dependency(dependencies: [internal_dep, cuda_deps])
  device_variants += {'gpu': declare_dependency(
    link_whole: static_library('test-main-gpu', 'device_test.c', dependencies: [support_dep, cuda_deps]),
    dependencies: [support_dep, gpu_library_dep])}
endif

have_simt = host_machine.cpu_family() in ['x86_64', 'aarch64'] and add_languages('cpp', native: false, required: false)
if not have_simt
  simt_library_dep = disabler()
  subdir_done()
endif

simt_headers_dep = declare_dependency(include_directories: [include_directories('.'), private_includes],
  compile_args: '-DDWT_SIMT')

# Kernels pun types freely, as nvcc lets them. Little optimisation keeps their many instances quick to compile.
simt_kernel_flags = arithmetic_flags + ['-O1', '-fno-strict-aliasing', '-fno-exceptions', '-Wno-unknown-pragmas',
  '-include', 'tests/simt/cuda_runtime.h']
if meson.get_compiler('cpp').get_id() == 'clang'
  # clang would obey nvcc's unrolling pragmas, and questions the & that keeps a kernel from branching.
  simt_kernel_flags += ['-mllvm', '-pragma-unroll-threshold=0', '-Wno-pass-failed', '-Wno-bitwise-instead-of-logical']
endif
simt_kernels = []
foreach source : cuda_kernel_sources
  folder = fs.name(fs.parent(source))
  simt_kernels += configure_file(input: 'kernel.cpp.in', output: folder + '_' + fs.stem(source) + '.cpp',
    configuration: {'SOURCE': 'kernels/cuda' / (folder == 'cuda' ? '' : folder) / fs.name(source)})
endforeach

guarded = get_option('b_sanitize').contains('address')
simt_runtime = static_library('simt', 'block.cpp', 'devices.cpp', 'fibre.cpp', 'memory.cpp', 'streams.cpp',
  guarded ? 'guards.c' : [],
  dependencies: simt_headers_dep)

# libdwt with the stand-in for its CUDA side.
simt_library_dep = declare_dependency(
  link_with: [
    static_library('dwt-simt', simt_kernels, cuda_host_sources,
      objects: core_objects,
      cpp_args: simt_kernel_flags,
      dependencies: simt_headers_dep),
    simt_runtime],
  link_args: guarded ? '-Wl,--wrap=dwt_arena_take,--wrap=dwt_cuda_rewind_device' : [],
  dependencies: [simt_headers_dep, system_deps])

device_variants += {'simt': declare_dependency(
  link_whole: static_library('test-main-simt', 'device_test.c', dependencies: [support_dep, simt_headers_dep]),
  dependencies: [support_dep, simt_library_dep])}
