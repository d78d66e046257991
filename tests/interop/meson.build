# These share the command line's harness. Each reports a skip if its peer is missing or too old.
foreach name : ['delivery', 'openjpeg', 'openjph', 'jpylyzer']
  test('interop-' + name, python, args: [runner, dwt_cli, 'test_' + name], suite: 'interop',
    env: {'PYTHONPATH': meson.current_source_dir()})
endforeach
