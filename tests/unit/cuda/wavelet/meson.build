foreach name, dep : device_variants
  test('cuda-wavelet-' + name,
    executable('test-cuda-wavelet-' + name, 'reference.c', 'scene.c', 'test_codec.c', 'test_transform.c', 'test_wavelet.c',
      dependencies: dep),
    suite: name)
endforeach
