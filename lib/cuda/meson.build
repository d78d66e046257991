cuda_host_sources += files('backend.c', 'current.c', 'decode.c', 'encode.c', 'fence.c', 'gather.c', 'group.c',
  'measure.c', 'recode.c', 'render.c', 'staging.c', 'survey.c', 'transfer.c', 'workspace.c')
subdir('wavelet')
subdir('ht')
subdir('classic')

# Meson's own CUDA language links the shared runtime and misses header dependencies, so nvcc is run by hand.
cuda_option = get_option('cuda').disable_auto_if(meson.is_cross_build())
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: cuda_option)

# The nvcc on the path may be a script or a cache in front of the real one, which says where it is.
nvcc_report = nvcc.found() ? run_command(nvcc, '--dryrun', '-E', 'probe.cu', check: false).stderr() : ''
nvcc_folder_label = '#$ _HERE_='
least_toolkit = '11.8'
least_architecture = 75
obstacle = ''
architectures = []
if not nvcc_report.contains(nvcc_folder_label)
  obstacle = 'nvcc does not run: ' + nvcc_report
else
  toolkit_version = run_command(nvcc, '--version', check: true).stdout().split('release ')[-1].split(',')[0]
  if toolkit_version.version_compare('<' + least_toolkit)
    obstacle = 'the toolkit is CUDA @0@, and libdwt needs @1@ or later'.format(toolkit_version, least_toolkit)
  else
    known = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
    foreach architecture : get_option('gpu_architectures')
      # A card that is newer than the toolkit runs the PTX of 9.0.
      usable = 'sm_' + architecture in known ? architecture : '90'
      if architecture.strip('af').to_int() >= least_architecture and usable not in architectures
        architectures += usable
      endif
    endforeach
    if architectures == []
      obstacle = 'libdwt needs a GPU of compute capability 7.5 or later'
    endif
  endif
endif
have_cuda = cuda_option.require(obstacle == '', error_message: obstacle).allowed()
if nvcc.found() and not have_cuda
  warning('building for the CPU only, without CUDA, since ' + obstacle)
endif
fs = import('fs')

# What the library links for its CUDA side.
cuda_libraries = []
cuda_deps = []
cuda_kernel_objects = []

if have_cuda
  real_nvcc = nvcc_report.split(nvcc_folder_label)[1].split('\n')[0] / 'nvcc'
  toolkit = fs.parent(fs.parent(run_command('realpath', real_nvcc, check: true).stdout().strip()))
  cuda_libraries = [
    cc.find_library('cudart_static', dirs: [toolkit / 'lib64', toolkit / 'lib']),
    cc.find_library('dl', required: false),
    cc.find_library('rt', required: false),
  ]
  # A distribution's toolkit is in the compiler's own paths, which -isystem would put out of order.
  in_system_paths = toolkit == '/usr' or toolkit.startswith('/usr/lib')
  cuda_deps = cuda_libraries + declare_dependency(compile_args: in_system_paths ? [] : ['-isystem', toolkit / 'include'])

  nvcc_flags = ['-std=c++17', '-O3', '--fmad=false', '-Xfatbin=-compress-all',
    '-I' + meson.project_source_root(), '-I' + meson.project_source_root() / 'include',
    # Without these the objects would need the C++ runtime.
    '-Xcompiler=-fno-exceptions,-fno-rtti,-fno-threadsafe-statics',
    '-Xcompiler=-fPIC,-fvisibility=hidden,-ffp-contract=off,-fwrapv,-Wall,-Wextra']
  if get_option('werror')
    nvcc_flags += ['-Werror=all-warnings', '-Xcompiler=-Werror']
  endif
  # CUDA 12.8 has this too, but there it would ask for a later driver than the toolkit does.
  if toolkit_version.version_compare('>=13')
    nvcc_flags += '--compress-mode=size'
  endif
  if get_option('debug')
    nvcc_flags += '-lineinfo'
  endif
  # The kernels use nothing newer than 9.0 has, and later PTX would serve fewer cards.
  newest = 0
  foreach architecture : architectures
    nvcc_flags += '-gencode=arch=compute_@0@,code=sm_@0@'.format(architecture)
    number = architecture.strip('af').to_int()
    newest = number > newest ? number : newest
  endforeach
  nvcc_flags += '-gencode=arch=compute_@0@,code=compute_@0@'.format(newest < 90 ? newest : 90)

  ccache = find_program('ccache', required: false)
  foreach source : cuda_kernel_sources
    name = fs.name(fs.parent(source)) + '_' + fs.name(source)
    cuda_kernel_objects += custom_target(name,
      input: source,
      output: name + '.o',
      depfile: name + '.d',
      command: [ccache.found() ? ccache : [], nvcc, nvcc_flags, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])
  endforeach
endif

# The stand-in has its own driver.
cuda_objects = static_library('dwt-cuda', have_cuda ? [cuda_host_sources, 'driver.c'] : 'absent.c',
  include_directories: private_includes,
  dependencies: cuda_deps,
  gnu_symbol_visibility: 'hidden',
  build_by_default: false).extract_all_objects(recursive: false)
