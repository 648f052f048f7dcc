import { describe, expect, test } from 'vitest';
import { linesOf, recordOf } from './support.ts';

const raw = String.raw;
const ALL_KINDS = ['email', 'card', 'ipv4', 'ipv6', 'secret'];
const masked = (kinds, lines) => linesOf([{ mask: { kinds } }], lines);
const JWT = 'eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl';

test.for([
  ['secret', 'Authorization: Token X1 from 7', 'Authorization: *** from 7'],
  ['secret', 'Authorization: Digest username="a", response="X1"', 'Authorization: ***'],
  ['secret', '{"Authorization":["Basic X1"],"n":1}', '{"Authorization":"***","n":1}'],
  ['secret', 'map[Authorization:[Basic X1] Accept:[*/*]]', 'map[Authorization:*** Accept:[*/*]]'],
  ['secret', '{"password"=>"X1", "n"=>1}', '{"password"=>"***", "n"=>1}'],
  ['secret', "password=b'X1' n=1", "password=b'***' n=1"],
  ['secret', 'postgres://u:p@X1@db/x', 'postgres://u:***@db/x'],
  ['secret', 'redis://:a/b#X1@db:1 u:X1@tcp(db)/x', 'redis://:***@db:1 u:***@tcp(db)/x'],
  ['secret', '<password>X 1</password><n>1</n>', '<password>***</password><n>1</n>'],
  ['secret', '<w:Password Type="t"><![CDATA[<X1]]></w:Password>', '<w:Password Type="t">***</w:Password>'],
  ['secret', '<p name="db.password" value="X 1"/>', '<p name="db.password" value="***"/>'],
  ['secret', 'tool --password X1 --n 1', 'tool --password *** --n 1'],
  ['secret', "['tool', '--api-key', 'X1', '-v']", "['tool', '--api-key', '***', '-v']"],
  ['secret', 'mysql -u root -pX1 db; curl -u ann:X1 h', 'mysql -u root -p*** db; curl -u ann:*** h'],
  ['secret', "ALTER USER a WITH PASSWORD 'it''s X1';", "ALTER USER a WITH PASSWORD '***';"],
  ['secret', "CREATE USER a IDENTIFIED BY 'X1';", "CREATE USER a IDENTIFIED BY '***';"],
  ['secret', 'Cookie: a=X1; b="X1"; c=X1', 'Cookie: ***'],
  ['secret', 'Set-Cookie: id=X1; Path=/', 'Set-Cookie: ***'],
  ['secret', raw`{"m":"Cookie: a=X1; b=X1\r\nHost: h"}`, raw`{"m":"Cookie: ***\r\nHost: h"}`],
  ['secret', `got ${JWT}.`, 'got ***.'],
  ['secret', '{"token":null,"password":12345}', '{"token":"***","password":"***"}'],
  ['secret', raw`x {\"token\":7,\"n\":1}`, raw`x {\"token\":\"***\",\"n\":1}`],
  ['secret', '{"m":"enter password:","n":1}', '{"m":"enter password:","n":1}'],
  ['secret', `{"m":"bad token 'X1","n":1}`, `{"m":"bad token '***","n":1}`],
  ['secret', 'GET /?password=X&1&n=1', 'GET /?password=***&n=1'],
  ['secret', 'db.password = X 1', 'db.password = ***'],
  ['secret', 'password={bcrypt}X1 n=1', 'password=*** n=1'],
  ['secret', 'secret=Some("X 1") n=1', 'secret=*** n=1'],
  ['card', '4111%201111%201111%201111 and 4111+1111+1111+1111', '*** and ***'],
  ['card', 'n%3D4111111111111111, 4111.1111.1111.1111', 'n%3D***, ***'],
  ['card', '{"pan":4111111111111111,"all":[1,4111111111111111]}', '{"pan":"***","all":[1,"***"]}'],
  ['ipv4', 'IP 192.0.2.17.443 > 192.0.2.1.51234: Flags', 'IP ***.443 > ***.51234: Flags'],
  ['ipv4', 'db1/192.0.2.1 /192.0.2.1:443 DB/192.0.2.1 a%20192.0.2.1', 'db1/*** /***:443 DB/*** a%20***'],
  ['ipv6', raw`a\nfe80::1 ip=2001%3Adb8%3A%3A1`, raw`a\n*** ip=***`],
  ['email', raw`{"m":"to\nann@b.org \u003czo\u00eb@b.org\u003e"}`, raw`{"m":"to\n*** \u003c***\u003e"}`],
])('%s in %s', async ([kinds, line, expected]) => {
  expect(await masked(kinds, [line])).toEqual([expected]);
});

test('ordinary lines stay as they are', async () => {
  const lines = [
    'Mozilla/5.0 Chrome/120.0.0.0 Safari/537.36 Edg/120.0.22.91 Acme/2.1.0.0',
    'System.Core, Version=4.0.0.0, v1.2.3.4 oid 1.3.6.1.4.1.9',
    'Failed password for root; password reset sent; token expired',
    'max_tokens=100 bypass=true compass: north passed=3 tokenizer=bpe secretary: ann',
    'password= user=ann',
    'GET http://host:8080/@scope/name std::token::next',
    'tool --password-file /etc/p --no-password --verbose',
    '{"fields":["user","password","level"],"m":"wrong password","n":1}',
    '2024-03-05 07:08:09.123 took 1709622489012 ns',
  ];
  expect(await masked(ALL_KINDS, lines)).toEqual(lines);
});

test('a field is hidden by the name beside it', async () => {
  const line =
    '{"message":"","env":[{"name":"DB_PASSWORD","value":"X1"}],"argv":["a","--token","X1"],"cookie":"X1"}';
  expect(
    JSON.stringify(await recordOf([{ parse: 'json' }, { mask: { kinds: 'secret' } }], line)),
  ).not.toContain('X1');
});

describe('every mix of name, separator, quoting and encoding', () => {
  const names = [
    'password',
    'DB_PASSWD',
    'clientSecret',
    'x-api-key',
    'user[pass]',
    'access_token',
    'Authorization',
  ];
  const words = ['Zq7Zq8', 'Zq7&Zq8', 'Zq7;Zq8', 'Zq7=Zq8', "Zq7'Zq8", 'Zq7"Zq8', raw`Zq7\Zq8`, 'Zq7é,Zq8'];
  const pairs = (someNames) =>
    someNames.flatMap((name) =>
      ['', '"', "'"].flatMap((nameQuote) =>
        ['=', ': ', ':', ' = ', '=>', ' => ', ' := ', '\t=\t'].flatMap((separator) =>
          [
            ...words,
            ...[...words, 'Zq7 Zq8', 'Zq7" Zq8', "Zq7' Zq8"].flatMap((word) => [
              JSON.stringify(word),
              `[${JSON.stringify(word)}]`,
              `b'${word.replaceAll(/['\\]/g, '\\$&')}'`,
              `'${word.replaceAll("'", "''")}'`,
            ]),
          ].map((value) => `at 7 ${nameQuote}${name}${nameQuote}${separator}${value}`),
        ),
      ),
    );
  const inJson = (line) => JSON.stringify({ m: line, n: 1 });
  const encodings = {
    plain: (line) => line,
    'in JSON': inJson,
    'in JSON twice': (line) => inJson(inJson(line)),
    'in JSON after a prefix': (line) => `body ${inJson(line)}`,
    'in a URL': (line) => `GET /?q=${encodeURIComponent(line)}&n=1`,
  };

  test.for(Object.entries(encodings))('%s', async ([label, encode]) => {
    const results = await masked('secret', pairs(names).map(encode));
    expect(results.filter((line) => line.includes('Zq')).slice(0, 9)).toEqual([]);
    if (label === 'in JSON') expect(results.filter((line) => JSON.parse(line).n !== 1)).toEqual([]);
    const harmless = pairs(['user', 'bypass', 'tokens', 'monkey']).map(encode);
    expect((await masked('secret', harmless)).filter((line, at) => line !== harmless[at])).toEqual([]);
  });
});
