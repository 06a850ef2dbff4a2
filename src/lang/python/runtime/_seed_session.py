"""Starts a session for the kind of tests that its settings name."""

# `multiprocessing` imports the main script again in its workers.
if __name__ == "__main__":
    from _seed.session import Session

    session = Session()
    if "units" in session.settings:
        from _seed.calls import serve
    elif session.settings["has_pytest"]:
        from _seed.with_pytest import serve
    else:
        from _seed.with_unittest import serve
    serve(session)
