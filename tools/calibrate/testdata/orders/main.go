// The MariaDB service that `make calibrate` measures. As an ORM does, it prepares
// each statement on first use and then sends only its number.
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"os"
	"sync"
	"time"

	_ "github.com/go-sql-driver/mysql"
)

var schema = []string{
	`CREATE TABLE products (id INT PRIMARY KEY, title VARCHAR(40)) SELECT seq AS id, CONCAT('Product ', seq) AS title FROM seq_0_to_499`,
	`CREATE TABLE items (id INT PRIMARY KEY, order_id INT, product_id INT, INDEX (order_id))
		SELECT seq AS id, seq DIV 10 AS order_id, seq * 7 MOD 500 AS product_id FROM seq_0_to_9999`,
}

type store struct {
	db       *sql.DB
	prepared sync.Map
}

func main() {
	db, err := sql.Open("mysql", "root@tcp(db:3306)/orders")
	if err != nil {
		log.Fatal(err)
	}
	db.SetMaxIdleConns(8)
	for db.Ping() != nil {
		time.Sleep(100 * time.Millisecond)
	}
	for _, statement := range schema {
		if _, err := db.Exec(statement); err != nil {
			log.Fatal(err)
		}
	}
	s := &store{db: db}
	titles := s.titlesByJoin
	if os.Getenv("N_PLUS_ONE") == "1" {
		titles = s.titlesOneByOne
	}
	http.HandleFunc("GET /{$}", func(http.ResponseWriter, *http.Request) {})
	http.Handle("GET /orders/{id}", answer(titles))
	http.Handle("GET /products/{id}", answer(s.title))
	log.Fatal(http.ListenAndServe(":8080", nil))
}

func answer(find func(ctx context.Context, id string) ([]string, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		found, err := find(r.Context(), r.PathValue("id"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_ = json.NewEncoder(w).Encode(found)
	}
}

func (s *store) title(ctx context.Context, product string) ([]string, error) {
	return s.column(ctx, "SELECT title FROM products WHERE id = ?", product)
}

func (s *store) titlesByJoin(ctx context.Context, order string) ([]string, error) {
	return s.column(ctx, "SELECT title FROM items JOIN products ON products.id = product_id WHERE order_id = ? ORDER BY items.id", order)
}

func (s *store) titlesOneByOne(ctx context.Context, order string) (titles []string, err error) {
	products, err := s.column(ctx, "SELECT product_id FROM items WHERE order_id = ? ORDER BY id", order)
	for _, product := range products {
		title, titleErr := s.title(ctx, product)
		titles, err = append(titles, title...), errors.Join(err, titleErr)
	}
	return titles, err
}

func (s *store) column(ctx context.Context, query, id string) (values []string, err error) {
	statement, known := s.prepared.Load(query)
	if !known {
		if statement, err = s.db.PrepareContext(ctx, query); err != nil {
			return nil, err
		}
		s.prepared.Store(query, statement)
	}
	rows, err := statement.(*sql.Stmt).QueryContext(ctx, id)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var value string
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}
