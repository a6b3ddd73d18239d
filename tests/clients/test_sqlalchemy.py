import datetime
import decimal

import pandas
import sqlalchemy
from sqlalchemy import Column, DateTime, ForeignKey, Integer, Numeric, String, orm

from harness import ClientTest, like_postgres

Base = orm.declarative_base()


class Account(Base):
    __tablename__ = "accounts"
    id = Column(Integer, primary_key=True)
    name = Column(String(20), nullable=False, unique=True)
    payments = orm.relationship("Payment")


class Payment(Base):
    __tablename__ = "payments"
    id = Column(Integer, primary_key=True)
    account_id = Column(ForeignKey("accounts.id"), index=True)
    amount = Column(Numeric(8, 2))
    made = Column(DateTime)


class SqlAlchemy(ClientTest):
    def engine(self, database):
        driver = "psycopg2" if sqlalchemy.__version__.startswith("1.") else "psycopg"
        engine = sqlalchemy.create_engine(database.url.replace("://", f"+{driver}://"))
        self.addCleanup(engine.dispose)
        return engine

    @like_postgres
    def test_inspection(self, database):
        inspector = sqlalchemy.inspect(self.engine(database))
        readers = [inspector.get_columns, inspector.get_pk_constraint, inspector.get_foreign_keys,
                   inspector.get_indexes, inspector.get_unique_constraints,
                   inspector.get_check_constraints, inspector.get_table_comment]
        return (inspector.get_schema_names(), inspector.get_table_names("market"),
                inspector.get_view_names(), inspector.has_table("nothing"),
                [read(table) for table in ("symbols", "trades", "every_type") for read in readers])

    @like_postgres
    def test_orm(self, database):
        engine = self.engine(database)
        Base.metadata.create_all(engine)
        with orm.Session(engine) as session:
            payments = [Payment(amount=decimal.Decimal(n) / 4, made=datetime.datetime(2024, 1, n))
                        for n in (1, 2, 3)]
            session.add_all([Account(name="ada", payments=payments), Account(name="bo")])
            session.commit()
            payments[0].amount = 9
            session.delete(payments[1])
            session.commit()
            seen = [(account.id, account.name, sorted((p.made, p.amount) for p in account.payments))
                    for account in session.query(Account).order_by(Account.id)]
        Base.metadata.drop_all(engine)
        return seen

    def test_cost_estimate_as_superset_reads_it(self):
        with self.engine(self.asofdb).connect() as connection:
            first_line = connection.exec_driver_sql("EXPLAIN SELECT * FROM trades").scalar()
        self.assertRegex(first_line, r"cost=[\d.]+\.\.[\d.]+")

    @like_postgres
    def test_pandas(self, database):
        engine = self.engine(database)
        frame = pandas.read_sql("SELECT * FROM trades ORDER BY ts LIMIT 5", engine)
        frame["note"] = ["a", None, "ä", "", "e"]
        for mode in "fail", "replace", "append":
            frame.to_sql("frames", engine, if_exists=mode)
        stored = pandas.read_sql("frames", engine)
        return stored.to_csv(), str(stored.dtypes)
