import pytest

from mgrf_registration.batch.memory import memory_bytes

UNLIMITED = 9223372036854771712


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"memory.max": 5000}),
        ("0::/slurm/job_7/step_0", {"slurm/job_7/memory.max": 5000, "slurm/job_7/step_0/memory.max": "max"}),
        (
            "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7",
            {"memory/slurm/job_7/memory.limit_in_bytes": 5000, "memory/memory.limit_in_bytes": UNLIMITED},
        ),
        ("4:memory:/docker/abc", {"memory/memory.limit_in_bytes": 5000}),
    ],
)
def test_the_limit_of_a_control_group_or_one_above_it_counts(tmp_path, groups, files):
    for name, text in (
        {f"sys/fs/cgroup/{name}": limit for name, limit in files.items()} | {"proc/self/cgroup": groups}
    ).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert memory_bytes(tmp_path, {}) == 5000


def test_slurms_limits_count_and_zero_means_the_whole_node(tmp_path):
    assert memory_bytes(tmp_path, {"SLURM_MEM_PER_NODE": "64"}) == 64 << 20
    assert memory_bytes(tmp_path, {"SLURM_MEM_PER_CPU": "16", "SLURM_CPUS_ON_NODE": "4"}) == 64 << 20
    assert memory_bytes(tmp_path, {"SLURM_MEM_PER_NODE": "0"}) == memory_bytes(tmp_path, {})
