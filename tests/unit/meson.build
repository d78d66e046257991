subdir('base')
subdir('plan')
subdir('format')
subdir('kernels/ht')
subdir('kernels/classic')
subdir('cpu')
subdir('cuda')
subdir('cuda/wavelet')

test('encode-search', executable('encode-search', 'encode/search.c', dependencies: host_test_dep), suite: 'cpu')
test('encode-weighting', executable('encode-weighting', 'encode/weighting.c', dependencies: host_test_dep), suite: 'cpu')

# The layers above the back ends are tested through the public API, on the CPU, the stand-in for CUDA and the GPU.
common_tests = ['api/contract', 'api/deep_samples', 'api/round_trip', 'api/transform', 'decode/as_stated',
  'decode/damage', 'decode/meaning', 'decode/mixed', 'decode/open_file', 'decode/selection', 'encode/delivery',
  'encode/rate', 'encode/tile_writer', 'encode/transcode', 'schedule/batch', 'schedule/tickets']
own_tests = {'cpu': ['api/hosts', 'encode/metadata', 'schedule/batch_plan', 'schedule/exhaustion'], 'simt': ['schedule/exhaustion'], 'gpu': []}
long_programs = ['encode-rate-simt', 'schedule-batch-simt']

wrapped_allocator = []
foreach function : ['malloc', 'calloc', 'realloc', 'posix_memalign', 'strdup', 'free']
  wrapped_allocator += '-Wl,--wrap=' + function
endforeach

foreach variant, dep : device_variants + {'cpu': host_test_dep}
  flags = variant == 'cpu' ? [] : ['-DTEST_CUDA']
  helpers = static_library('api-test-' + variant, picture_helpers,
    c_args: flags,
    dependencies: dep.partial_dependency(compile_args: true, includes: true))
  foreach name : common_tests + own_tests[variant]
    program = '@0@-@1@'.format(name.replace('/', '-'), variant)
    test(program,
      executable(program, name + '.c',
        c_args: flags,
        link_args: program == 'schedule-exhaustion-cpu' ? wrapped_allocator : [],
        link_with: helpers,
        dependencies: dep),
      suite: [variant] + (program in long_programs ? ['long'] : []))
  endforeach
endforeach
