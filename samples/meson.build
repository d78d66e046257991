samples = {}
foreach name : ['denoise', 'roundtrip', 'stream_rows', 'window']
  samples += {name: executable(name, name + '.c', dependencies: dwt_dep)}
endforeach

device_batch_source = files('device_batch.c')
if have_cuda
  samples += {'device_batch': executable('device_batch', device_batch_source, dependencies: [dwt_dep, cuda_deps])}
endif
