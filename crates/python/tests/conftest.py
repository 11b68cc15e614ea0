import pytest


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    import local_spark

    session = local_spark.start(
        **{
            "spark.sql.execution.arrow.maxRecordsPerBatch": "100",
            "spark.sql.session.timeZone": "America/New_York",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        }
    )
    yield session
    session.stop()
