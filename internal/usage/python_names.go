package usage

import (
	"strings"
	"sync"
)

// pythonModules gives, in lower case, all that a package installs, for well-known packages whose name does not tell.
var pythonModules = sync.OnceValue(func() map[string][]string {
	return table(`pyyaml yaml _yaml; pillow pil; pillow-simd pil; beautifulsoup4 bs4; scikit-learn sklearn; scikit-image skimage
		opencv-python cv2; opencv-python-headless cv2; opencv-contrib-python cv2; opencv-contrib-python-headless cv2
		python-dateutil dateutil; python-dotenv dotenv; python-jose jose; python-multipart multipart python_multipart
		python-magic magic; python-ldap ldap ldif ldapurl slapdtest; python-socketio socketio; python-engineio engineio; python-gnupg gnupg
		pyjwt jwt; pyopenssl openssl; pycrypto crypto; pycryptodome crypto; pycryptodomex cryptodome; pynacl nacl; pysaml2 saml2
		protobuf google.protobuf; grpcio grpc; grpcio-tools grpc_tools; grpcio-health-checking grpc_health; grpcio-status grpc_status
		google-auth google.auth google.oauth2; google-api-python-client googleapiclient apiclient
		gitpython git; pygithub github; dnspython dns; pymongo pymongo bson gridfs; mysqlclient mysqldb; mysql-python mysqldb
		mysql-connector-python mysql mysqlx; psycopg2-binary psycopg2; djangorestframework rest_framework
		djangorestframework-simplejwt rest_framework_simplejwt; django-cors-headers corsheaders; django-filter django_filters
		django-oauth-toolkit oauth2_provider; social-auth-core social_core; social-auth-app-django social_django
		setuptools setuptools pkg_resources _distutils_hack; attrs attr attrs; pytest pytest _pytest py
		matplotlib matplotlib mpl_toolkits pylab; pyzmq zmq; pyserial serial; pyusb usb; pymupdf fitz pymupdf; pysocks socks sockshandler
		websocket-client websocket; msgpack-python msgpack; ruamel-yaml ruamel.yaml; pdfminer-six pdfminer; python-docx docx; python-pptx pptx
		markdown-it-py markdown_it; argon2-cffi argon2; apache-airflow airflow; kafka-python kafka; paho-mqtt paho; biopython bio biosql
		tensorflow-cpu tensorflow; tensorflow-gpu tensorflow; torch torch functorch torchgen; paddlepaddle paddle; faiss-cpu faiss
		black black blackd blib2to3; cython cython pyximport; ansible-core ansible; ansible ansible ansible_collections; twisted twisted
		future future past builtins libfuturize libpasteurize; py-cpuinfo cpuinfo; discord-py discord; python-telegram-bot telegram
		requests requests; urllib3 urllib3; certifi certifi; idna idna; django django; flask flask; werkzeug werkzeug; jinja2 jinja2
		aiohttp aiohttp; tornado tornado; numpy numpy; pandas pandas; scipy scipy; lxml lxml; cryptography cryptography; paramiko paramiko
		sqlalchemy sqlalchemy; sqlparse sqlparse; pygments pygments; tqdm tqdm; starlette starlette; fastapi fastapi; pydantic pydantic`)
})

// pythonStandard holds, in lower case, the modules that come with Python, or once did.
var pythonStandard = sync.OnceValue(func() map[string]bool {
	modules := map[string]bool{}
	for name := range strings.FieldsSeq(`
		__builtin__ __future__ __main__ _thread _typeshed abc aifc annotationlib antigravity argparse array ast asynchat asyncio
		asyncore atexit audioop base64 basehttpserver bdb binascii bisect builtins bz2 calendar cgi cgitb chunk cmath cmd code codecs
		codeop collections colorsys compileall compression concurrent configparser contextlib contextvars cookie cookielib copy copyreg
		cpickle cprofile crypt cstringio csv ctypes curses dataclasses datetime dbm decimal difflib dis distutils doctest email
		encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch fractions ftplib functools gc genericpath getopt
		getpass gettext glob graphlib grp gzip hashlib heapq hmac html htmlparser http httplib idlelib imaplib imghdr imp importlib
		inspect io ipaddress itertools json keyword lib2to3 linecache locale logging lzma mailbox mailcap marshal math mimetypes mmap
		modulefinder msilib msvcrt multiprocessing netrc nis nntplib nt ntpath nturl2path numbers opcode operator optparse os
		ossaudiodev pathlib pdb pickle pickletools pipes pkgutil platform plistlib poplib posix posixpath pprint profile profiling pstats pty pwd
		py_compile pyclbr pydoc pydoc_data pyexpat queue quopri random re readline reprlib resource rlcompleter runpy sched secrets
		select selectors shelve shlex shutil signal site smtpd smtplib sndhdr socket socketserver spwd sqlite3 sre_compile sre_constants
		sre_parse ssl stat statistics string stringio stringprep struct subprocess sunau symtable sys sysconfig syslog tabnanny tarfile
		telnetlib tempfile termios textwrap this threading time timeit tkinter token tokenize tomllib trace traceback tracemalloc tty
		turtle turtledemo types typing unicodedata unittest urllib urllib2 urlparse uu uuid venv warnings wave weakref webbrowser winreg
		winsound wsgiref xdrlib xml xmlrpc xmlrpclib zipapp zipfile zipimport zlib zoneinfo`) {
		modules[name] = true
	}
	return modules
})
