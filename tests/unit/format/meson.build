format_fixture = static_library('format-fixture', 'fixture.c', 'editing.c', dependencies: support_dep)

foreach name : ['round_trip', 'progression', 'packets', 'markers', 'boxes', 'damage']
  test('format-' + name.replace('_', '-'),
    executable('test_' + name, 'test_' + name + '.c', link_with: format_fixture, dependencies: host_test_dep),
    suite: 'cpu')
endforeach
