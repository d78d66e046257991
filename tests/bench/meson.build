bench_sources = files('cpu.c', 'main.c', 'measure.c', 'pictures.c', 'transcode.c')
bench_deps = [image_io_dep, internal_dep, support_dep]
bench_flags = []

if have_cuda
  bench_sources += files('codecs.c', 'libdwt.c', 'fixture.c', 'transforms.c', 'trials.c')
  bench_deps += cuda_deps
  bench_flags += '-DBENCH_CUDA'
  peer_folder = get_option('nvjpeg2000')
  if peer_folder != ''
    bench_sources += files('nvjpeg2000.c', 'peer.c')
    bench_flags += ['-DBENCH_NVJPEG2000', '-isystem', peer_folder / 'include']
    # NVIDIA's wheel has the library only under its versioned name.
    bench_deps += declare_dependency(
      link_args: ['-L' + peer_folder / 'lib', '-l:libnvjpeg2k.so.0', '-Wl,-rpath,' + peer_folder / 'lib'])
  endif
endif

dwt_bench = executable('dwt-bench', bench_sources, c_args: bench_flags, dependencies: bench_deps)
benchmark('all', find_program('run.py'), args: [dwt_bench, dwt_cli, '--json', meson.project_build_root() / 'benchmark.json'],
  timeout: 1800)

if have_cuda
  benchmark('loader', executable('dwt-bench-loader', 'loader.c', 'measure.c', 'pictures.c', dependencies: bench_deps),
    timeout: 600)
endif
