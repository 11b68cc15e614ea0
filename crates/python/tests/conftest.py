import pytest


@pytest.fixture(scope="session")
def spark():
    import local_spark

    session = local_spark.start(
        **{
            "spark.sql.execution.arrow.maxRecordsPerBatch": "100",
            "spark.sql.session.timeZone": "Asia/Tokyo",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        }
    )
    yield session
    session.stop()
