python = find_program('python3')
runner = files('run.py')

foreach name : ['batch', 'coding', 'colour', 'compression', 'deep', 'delivery', 'formats', 'geo', 'large', 'manual',
  'metadata', 'outputs', 'pages', 'privacy', 'targets', 'transcode', 'transform', 'usage']
  test('cli-' + name, python, args: [runner, dwt_cli, 'test_' + name], suite: name == 'large' ? ['cli', 'long'] : 'cli')
endforeach

dwt_cli_simt = executable('dwt-cli-simt', dependencies: [cli_commands_dep, simt_library_dep], link_language: 'cpp')
test('cli-gpus', python, args: [runner, dwt_cli_simt, 'test_gpus'], suite: 'cli')

dwt_cli_faulty = executable('dwt-cli-faulty', 'faulty_disk.c', dependencies: [cli_commands_dep, dwt_dep])
test('cli-faulty-disk', python, args: [runner, dwt_cli_faulty, 'test_faulty_disk'], suite: 'cli')
