foreach name, dep : device_variants
  test('cuda-ht-' + name,
    executable('test-cuda-ht-' + name, 'batch.c', 'test_coder.c', dependencies: [ht_blocks_dep, dep]),
    suite: name)
endforeach
