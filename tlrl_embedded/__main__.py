from tlrl_embedded.cli.main import main

if __name__ == "__main__":
    main()
