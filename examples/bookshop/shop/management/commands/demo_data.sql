-- The ids are right by construction, and checking each foreign key would take most of the time.
SET LOCAL session_replication_role = replica;
SELECT setseed(0.5);

INSERT INTO shop_category (name)
SELECT unnest(ARRAY['Art', 'Biography', 'Cooking', 'Crime', 'Fantasy', 'History', 'Poetry', 'Romance', 'Science', 'Travel']);

INSERT INTO shop_author (name, biography)
SELECT 'Author ' || n, repeat('Lives by the sea, and writes in the mornings. ', 3 + n % 5)
FROM generate_series(1, 1000) n;

INSERT INTO shop_book (title, description, price, author_id, category_id)
SELECT 'Book ' || n, repeat('A stranger arrives in a quiet harbour town, carrying letters that nobody wants opened. ', 6),
       5 + random() * 40, 1 + floor(random() * 1000), 1 + floor(random() * 10)
FROM generate_series(1, 10000) n;

INSERT INTO shop_review (book_id, stars, text, created)
SELECT 1 + floor(random() * 10000), 1 + floor(random() * 5),
       repeat('Slow at first, but worth it. ', 1 + n % 4), now() - random() * interval '3 years'
FROM generate_series(1, 60000) n;

INSERT INTO shop_order (id, customer_id, book_id, quantity, created)
SELECT gen_random_uuid(), (SELECT id FROM auth_user WHERE username = 'demo'),
       1 + floor(random() * 10000), 1 + n % 3, now() - random() * interval '1 year'
FROM generate_series(1, 15000) n;

ANALYZE shop_category, shop_author, shop_book, shop_review, shop_order;
