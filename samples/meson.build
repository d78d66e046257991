samples = {}
foreach name : ['denoise', 'roundtrip', 'stream_rows', 'window']
  samples += {name: executable(name, name + '.c', dependencies: dwt_dep)}
endforeach

cuda_samples = {'device_batch': files('device_batch.c'), 'serve_windows': files('serve_windows.c')}
foreach name, source : have_cuda ? cuda_samples : {}
  samples += {name: executable(name, source, dependencies: [dwt_dep, cuda_deps])}
endforeach
