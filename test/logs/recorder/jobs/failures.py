"""Jobs that do not do their work."""
from ..job import RETRIES, Job, Run, partitions


@Job("failed-cast", "4.1", partitions(8), folder="failures", master=RETRIES)
def failed_cast(run: Run) -> None:
    """In the second query one weight is not a number, so its task fails four times and the driver leaves."""
    run.query("Count scans", "select id % 50 depot, count(*) from range(0, 40000000, 1, 8) group by depot")
    run.failing_query("Total weights",
                      "select id % 50 depot, sum(cast(if(id = 7000000, 'n/a', string(id % 900)) as int)) "
                      "from range(0, 8000000, 1, 8) group by depot")
