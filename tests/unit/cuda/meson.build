test('simt', executable('test-simt', 'simt.cpp', cpp_args: simt_kernel_flags, dependencies: device_variants['simt']),
  suite: 'simt')
