from ops.local.processes import free_port, is_free


def test_a_free_port_is_not_handed_out_again_before_its_server_has_started():
    ports = [free_port() for _ in range(400)]
    assert len(set(ports)) == 400
    assert all(map(is_free, ports))
